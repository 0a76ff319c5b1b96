import i18next from "i18next";
import { initReactI18next } from "react-i18next";
import type { Language } from "@/api/generated/Language";
import type { MessageKey } from "./generated/MessageKey";
import { formatMessage, type LanguageTag } from "./messages";

declare module "i18next" {
  interface CustomTypeOptions {
    keySeparator: false;
    resources: { translation: Record<MessageKey, string> };
  }
}

export const i18n = i18next;

/** i18next keeps the current language and has React draw again. Fluent does all the wording. */
const fluentFormat = {
  type: "i18nFormat",
  addLookupKeys() {},
  getResource: (_language: string, _namespace: string, key: string) => key,
  parse: (key: string, variables: object, language: LanguageTag) =>
    formatMessage(language, key, variables),
} as const;

void i18n
  .use(fluentFormat)
  .use(initReactI18next)
  .init({ resources: {}, lng: "en", fallbackLng: false, initAsync: false });

export function languageTag(setting: Language, systemLocale: string): LanguageTag {
  const wanted = setting === "system" ? systemLocale : setting;
  return /^zh(?![a-z])/i.test(wanted) ? "zh-CN" : "en";
}
