import { t } from "i18next";
import type { Session } from "@/api/generated/Session";
import { showDialog } from "@/components/Dialog";
import { nameSessions } from "@/i18n/format";
import { PlanDialog } from "./PlanDialog";

export function showUpgrade(sessions: Session[]) {
  const ids = sessions.map(({ id }) => id);
  show(ids, t("upgrade.title", { what: nameSessions(sessions) }));
}

export function showUpgradeAll() {
  show([], t("upgrade.titleAll"));
}

function show(ids: string[], title: string) {
  showDialog(
    <PlanDialog request={{ action: "upgrade", ids }} title={title} lead={t("upgrade.lead")} />,
  );
}
