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

export function UpkeepSettings({ settings }: { settings: Settings }) {
  const { t } = useTranslation();
  const { exportMode, trashFolder, trashDays, undoDays } = settings;
  const backups = useQuery(statusQuery).data?.settings;
  const save = (change: Partial<CleanupSettings>) =>
    adopt(
      call("set_upkeep", { upkeep: { exportMode, trashFolder, trashDays, undoDays, ...change } }),
    );

  async function chooseFolder() {
    const trashFolder = await call("pick_folder", { title: t("upkeep.trashFolder") });
    if (trashFolder) await save({ trashFolder });
  }

  const period = (name: "trashDays" | "undoDays") => (
    <div className="setting">
      {t(`upkeep.${name}`)}
      <Select
        label={t(`upkeep.${name}`)}
        value={settings[name]}
        options={[...new Set([null, ...AGES, 365, settings[name]])].map((count) => [
          count,
          count ? t("upkeep.after", { count }) : t("upkeep.never"),
        ])}
        onChange={(days) => save({ [name]: days })}
      />
    </div>
  );
  return (
    <>
      <div className="setting">
        {t("upkeep.exportMode")}
        <Select
          label={t("upkeep.exportMode")}
          value={exportMode}
          options={([null, "compressed", "compact"] as const).map((mode) => [
            mode,
            t(`export.mode.${mode ?? "full"}`),
          ])}
          onChange={(exportMode) => save({ exportMode })}
        />
      </div>
      <div className="setting">
        {t("upkeep.exclusions")}
        <Button
          disabled={!backups}
          onClick={() => backups && showDialog(<ScheduleDialog saved={backups} />)}
        >
          {t("upkeep.change")}
        </Button>
      </div>
      {period("trashDays")}
      {period("undoDays")}
      <div className="setting with-path">
        <span>{t("upkeep.trashFolder")}</span>
        <small className="clip">{trashFolder ? shortPath(trashFolder) : t("upkeep.inHome")}</small>
        {trashFolder && (
          <IconButton
            icon={X}
            tone="quiet"
            label={t("upkeep.inHome")}
            onClick={() => save({ trashFolder: null })}
          />
        )}
        <Button onClick={chooseFolder}>{t("schedule.choose")}</Button>
      </div>
    </>
  );
}
