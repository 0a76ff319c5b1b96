import { useQuery } from "@tanstack/react-query";
import { Settings } from "lucide-react";
import { useTranslation } from "react-i18next";
import type { Language } from "@/api/generated/Language";
import type { Theme } from "@/api/generated/Theme";
import { queryClient, startupQuery } from "@/api/queries";
import { call } from "@/api/shell";
import { IconButton } from "@/components/Button";
import { Dialog, showDialog } from "@/components/Dialog";
import { Segments } from "@/components/Segments";
import { ResidenceChoices } from "@/features/backups/ResidenceChoices";
import { LinkSettings } from "@/features/link/LinkSettings";

export function showSettings() {
  showDialog(<SettingsDialog />);
}

export function SettingsButton() {
  const { t } = useTranslation();
  return (
    <IconButton icon={Settings} tone="quiet" label={t("settings.title")} onClick={showSettings} />
  );
}

function SettingsDialog() {
  const { t } = useTranslation();
  const startup = useQuery(startupQuery).data;
  if (!startup) return null;
  const { language, theme } = startup.settings;
  return (
    <Dialog title={t("settings.title")}>
      <Segments<Language>
        label={t("settings.language")}
        value={language}
        options={[
          ["system", t("settings.system")],
          ["en", "English"],
          ["zh", "简体中文"],
        ]}
        onChange={(chosen) => save(chosen, theme)}
      />
      <Segments<Theme>
        label={t("settings.theme")}
        value={theme}
        options={[
          ["system", t("settings.system")],
          ["light", t("settings.light")],
          ["dark", t("settings.dark")],
        ]}
        onChange={(chosen) => save(language, chosen)}
      />
      <ResidenceChoices />
      {startup.home && <LinkSettings />}
    </Dialog>
  );
}

async function save(language: Language, theme: Theme) {
  const settings = await call("set_appearance", { language, theme });
  queryClient.setQueryData(startupQuery.queryKey, (startup) => startup && { ...startup, settings });
}
