import "./settings.css";
import { useQuery } from "@tanstack/react-query";
import { Settings as SettingsIcon, X } from "lucide-react";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import type { Language } from "@/api/generated/Language";
import type { Settings } from "@/api/generated/Settings";
import type { Theme } from "@/api/generated/Theme";
import { startupQuery } from "@/api/queries";
import { call } from "@/api/shell";
import { IconButton } from "@/components/Button";
import { Dialog, showDialog } from "@/components/Dialog";
import { Notice } from "@/components/Notice";
import { Segments } from "@/components/Segments";
import { TrayChoices } from "@/features/backups/TrayChoices";
import { LinkSettings } from "@/features/link/LinkSettings";
import { explain } from "@/i18n/explain";
import { shortPath } from "@/lib/paths";
import { adopt } from "./adopt";
import { CleanupChoices } from "./CleanupChoices";

const PAGES = ["general", "cleanup", "link"] as const;

export function showSettings() {
  showDialog(<SettingsDialog />);
}

export function SettingsButton() {
  const { t } = useTranslation();
  return (
    <IconButton
      icon={SettingsIcon}
      tone="quiet"
      label={t("settings.title")}
      onClick={showSettings}
    />
  );
}

/** The file is left as it is, so the user has to know that it is not in force. */
export function SettingsFailure() {
  const failure = useQuery(startupQuery).data?.settingsFailure;
  if (!failure) return null;
  const { message, hint } = explain(failure);
  return <Notice tone="warn">{`${message} ${hint}`}</Notice>;
}

function SettingsDialog() {
  const { t } = useTranslation();
  const [page, setPage] = useState<(typeof PAGES)[number]>("general");
  const startup = useQuery(startupQuery).data;
  if (!startup) return null;
  return (
    <Dialog title={t("settings.title")} size="wide">
      <div className="settings">
        {startup.home && (
          <div className="settings-pages">
            <Segments
              label={t("settings.title")}
              value={page}
              options={PAGES.map((name) => [name, t(`cleanup.page.${name}`)])}
              onChange={setPage}
            />
          </div>
        )}
        <SettingsFailure />
        {page === "general" && <General settings={startup.settings} />}
        {page === "cleanup" && <CleanupChoices settings={startup.settings} />}
        {page === "link" && <LinkSettings />}
      </div>
    </Dialog>
  );
}

function General({ settings: { language, theme, homes } }: { settings: Settings }) {
  const { t } = useTranslation();
  return (
    <>
      <Segments<Language>
        label={t("settings.language")}
        value={language}
        options={[
          ["system", t("settings.system")],
          ["en", "English"],
          ["zh", "简体中文"],
        ]}
        onChange={(language) => adopt(call("set_appearance", { language, theme }))}
      />
      <Segments<Theme>
        label={t("settings.theme")}
        value={theme}
        options={[
          ["system", t("settings.system")],
          ["light", t("settings.light")],
          ["dark", t("settings.dark")],
        ]}
        onChange={(theme) => adopt(call("set_appearance", { language, theme }))}
      />
      <TrayChoices />
      {homes.length > 0 && <small>{t("cleanup.homes")}</small>}
      {homes.map((folder) => (
        <div key={folder} className="setting">
          <span className="clip">{shortPath(folder)}</span>
          <IconButton
            icon={X}
            tone="quiet"
            label={t("cleanup.forgetHome")}
            onClick={() => adopt(call("forget_home", { folder }))}
          />
        </div>
      ))}
    </>
  );
}
