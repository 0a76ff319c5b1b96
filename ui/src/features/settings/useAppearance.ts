import { useLayoutEffect } from "react";
import type { Startup } from "@/api/generated/Startup";
import { i18n, languageTag } from "@/i18n";

/** Keeps the page in the chosen language and theme, or in the system's. */
export function useAppearance(startup: Startup | undefined) {
  const theme = startup?.settings.theme ?? "system";
  const locale = startup?.locale ?? navigator.language;
  const language = languageTag(startup?.settings.language ?? "system", locale);

  useLayoutEffect(() => {
    document.documentElement.lang = language;
    void i18n.changeLanguage(language);
  }, [language]);

  useLayoutEffect(() => {
    const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
    const apply = () => {
      const system = systemIsDark.matches ? "dark" : "light";
      document.documentElement.dataset.theme = theme === "system" ? system : theme;
    };
    apply();
    systemIsDark.addEventListener("change", apply);
    return () => systemIsDark.removeEventListener("change", apply);
  }, [theme]);
}
