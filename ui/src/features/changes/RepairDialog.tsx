import { useTranslation } from "react-i18next";
import type { Session } from "@/api/generated/Session";
import { nameSessions } from "@/i18n/format";
import { PlanDialog } from "./PlanDialog";

export function RepairDialog({ sessions }: { sessions: Session[] }) {
  const { t } = useTranslation();
  return (
    <PlanDialog
      request={{ action: "repair", ids: sessions.map(({ id }) => id) }}
      title={t("repair.title", { what: nameSessions(sessions) })}
      lead={t("repair.lead")}
    />
  );
}
