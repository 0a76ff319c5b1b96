import { useQuery } from "@tanstack/react-query";
import { useTranslation } from "react-i18next";
import { queryClient } from "@/api/queries";
import { call } from "@/api/shell";
import { Checkbox } from "@/components/Checkbox";
import { residenceQuery } from "./queries";

/** Whether Drydock is there to keep a schedule. Both take effect at once. */
export function ResidenceChoices() {
  const { t } = useTranslation();
  const residence = useQuery(residenceQuery).data;
  if (!residence) return null;
  const { hasTray, closeToTray, startAtLogin } = residence;
  return (
    <>
      <Checkbox
        label={t("schedule.login")}
        checked={startAtLogin}
        onChange={(starts) => save(closeToTray, starts)}
      />
      <Checkbox
        label={t("schedule.tray")}
        hint={hasTray ? undefined : t("schedule.noTray")}
        checked={hasTray && closeToTray}
        disabled={!hasTray}
        onChange={(stays) => save(stays, startAtLogin)}
      />
    </>
  );
}

async function save(close_to_tray: boolean, start_at_login: boolean) {
  const residence = await call("set_residence", { close_to_tray, start_at_login });
  queryClient.setQueryData(residenceQuery.queryKey, residence);
}
