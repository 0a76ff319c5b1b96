import i18next from "i18next";
import { initReactI18next } from "react-i18next";
import type { Language } from "@/api/generated/Language";
import { en } from "./en";
import { zh } from "./zh";

declare module "i18next" {
  interface CustomTypeOptions {
    resources: { translation: typeof en };
  }
}

export const i18n = i18next;

void i18n.use(initReactI18next).init({
  resources: { en: { translation: en }, "zh-CN": { translation: zh } },
  lng: "en",
  fallbackLng: "en",
  initAsync: false,
  // React escapes what it renders.
  interpolation: { escapeValue: false },
});

export function languageTag(setting: Language, systemLocale: string): "en" | "zh-CN" {
  const wanted = setting === "system" ? systemLocale : setting;
  return /^zh(?![a-z])/i.test(wanted) ? "zh-CN" : "en";
}
