import { useQuery } from "@tanstack/react-query";
import { useTranslation } from "react-i18next";
import { queryClient } from "@/api/queries";
import { call } from "@/api/shell";
import { Checkbox } from "@/components/Checkbox";
import { traySettingsQuery } from "./queries";

/** Whether Drydock is there to keep a schedule. Both take effect at once. */
export function TrayChoices() {
  const { t } = useTranslation();
  const traySettings = useQuery(traySettingsQuery).data;
  if (!traySettings) return null;
  const { hasTray, closeToTray, startAtLogin } = traySettings;
  return (
    <>
      <Checkbox
        label={t("schedule.login")}
        checked={startAtLogin}
        onChange={(starts) => saveTraySettings(closeToTray, starts)}
      />
      <Checkbox
        label={t("schedule.tray")}
        hint={hasTray ? undefined : t("schedule.noTray")}
        checked={hasTray && closeToTray}
        disabled={!hasTray}
        onChange={(stays) => saveTraySettings(stays, startAtLogin)}
      />
    </>
  );
}

export async function saveTraySettings(close_to_tray: boolean, start_at_login: boolean) {
  const traySettings = await call("set_tray_settings", { close_to_tray, start_at_login });
  queryClient.setQueryData(traySettingsQuery.queryKey, traySettings);
}
