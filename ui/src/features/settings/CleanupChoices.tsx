import { useQuery } from "@tanstack/react-query";
import { X } from "lucide-react";
import { useTranslation } from "react-i18next";
import type { CleanupSettings } from "@/api/generated/CleanupSettings";
import type { Settings } from "@/api/generated/Settings";
import { call } from "@/api/shell";
import { Button, IconButton } from "@/components/Button";
import { showDialog } from "@/components/Dialog";
import { Select } from "@/components/Select";
import { statusQuery } from "@/features/backups/queries";
import { ScheduleDialog } from "@/features/backups/ScheduleDialog";
import { AGES } from "@/features/trash/AgeChoice";
import { shortPath } from "@/lib/paths";
import { adopt } from "./adopt";

export function CleanupChoices({ settings }: { settings: Settings }) {
  const { t } = useTranslation();
  const { exportMode, trashFolder, trashDays, undoDays } = settings;
  const backups = useQuery(statusQuery).data?.settings;
  const save = (change: Partial<CleanupSettings>) =>
    adopt(
      call("set_cleanup", { cleanup: { exportMode, trashFolder, trashDays, undoDays, ...change } }),
    );

  async function chooseFolder() {
    const trashFolder = await call("pick_folder", { title: t("cleanup.trashFolder") });
    if (trashFolder) await save({ trashFolder });
  }

  const period = (name: "trashDays" | "undoDays") => (
    <div className="setting">
      {t(`cleanup.${name}`)}
      <Select
        label={t(`cleanup.${name}`)}
        value={settings[name]}
        options={[...new Set([null, ...AGES, 365, settings[name]])].map((count) => [
          count,
          count ? t("cleanup.after", { count }) : t("cleanup.never"),
        ])}
        onChange={(days) => save({ [name]: days })}
      />
    </div>
  );
  return (
    <>
      <div className="setting">
        {t("cleanup.exportMode")}
        <Select
          label={t("cleanup.exportMode")}
          value={exportMode}
          options={([null, "compressed", "compact"] as const).map((mode) => [
            mode,
            t(`export.mode.${mode ?? "full"}`),
          ])}
          onChange={(exportMode) => save({ exportMode })}
        />
      </div>
      <div className="setting">
        {t("cleanup.exclusions")}
        <Button
          disabled={!backups}
          onClick={() => backups && showDialog(<ScheduleDialog saved={backups} />)}
        >
          {t("cleanup.change")}
        </Button>
      </div>
      {period("trashDays")}
      {period("undoDays")}
      <div className="setting with-path">
        <span>{t("cleanup.trashFolder")}</span>
        <small className="clip">{trashFolder ? shortPath(trashFolder) : t("cleanup.inHome")}</small>
        {trashFolder && (
          <IconButton
            icon={X}
            tone="quiet"
            label={t("cleanup.inHome")}
            onClick={() => save({ trashFolder: null })}
          />
        )}
        <Button onClick={chooseFolder}>{t("schedule.choose")}</Button>
      </div>
    </>
  );
}
