import { useTranslation } from "react-i18next";
import type { Affected } from "@/api/generated/Affected";
import type { Request } from "@/api/generated/Request";
import { Notice } from "@/components/Notice";
import { formatBytes } from "@/i18n/format";
import { principals } from "./describe";
import { PlanDialog } from "./PlanDialog";

type Erasure = Extract<Request, { action: "delete-permanently" | "purge" }>;

export function EraseDialog({ request }: { request: Erasure }) {
  const { t } = useTranslation();
  return (
    <PlanDialog request={request} title={t("erase.title")}>
      {({ sessions }) => sessions.length > 0 && <Amount sessions={sessions} />}
    </PlanDialog>
  );
}

function Amount({ sessions }: { sessions: Affected[] }) {
  const { t } = useTranslation();
  const count = principals(sessions).length;
  const counted = t("count.sessions", { count });
  const subagents = t("count.subagents", { count: sessions.length - count });
  const what =
    sessions.length > count ? t("erase.withSubagents", { what: counted, subagents }) : counted;
  const size = formatBytes(sessions.reduce((sum, { bytes }) => sum + bytes, 0));
  return <Notice tone="danger">{t("erase.amount", { what, size })}</Notice>;
}
