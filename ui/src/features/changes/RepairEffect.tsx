import { useQuery } from "@tanstack/react-query";
import { useTranslation } from "react-i18next";
import type { Affected } from "@/api/generated/Affected";
import type { RepairSummary } from "@/api/generated/RepairSummary";
import { diagnosisQuery } from "@/api/queries";
import { Notice } from "@/components/Notice";
import { explainRemedy, isFailingTurns } from "@/i18n/explain";
import { describeKept, describeLosses, describeSent } from "./describe";

/** What a repair does to one session, in everyday words. */
export function Remedies({ session: { id, context } }: { session: Affected }) {
  // The preview is fresh, so the findings that explain it must be too.
  const findings = useQuery({ ...diagnosisQuery, staleTime: 0 }).data?.findings ?? [];
  const mended = findings.filter(
    (it) => it.repairable && it.sessionId === id && (context !== null || !isFailingTurns(it)),
  );
  if (mended.length === 0) return null;
  return <p className="remedies">{[...new Set(mended.map(explainRemedy))].join(" ")}</p>;
}

/** What becomes of the messages of a log that is rebuilt. */
export function KeptAndLost({ repair }: { repair: RepairSummary }) {
  const { t } = useTranslation();
  const { messagesBefore: before, messagesAfter: after, changes } = repair;
  const sent = describeSent(repair.sent);
  return (
    <div className="repair-summary">
      <p>
        {describeKept(repair)} <small>{t("repair.beforeAfter", { before, after })}</small>
      </p>
      {describeLosses(repair).map((loss) => (
        <Notice key={loss} tone="warn">
          {loss}
        </Notice>
      ))}
      {sent.length > 0 && <Notice tone="warn">{sent.join(" ")}</Notice>}
      {changes.length > 0 && (
        <details className="technical">
          <summary>{t("common.details")}</summary>
          <pre className="selectable">{changes.join("\n")}</pre>
        </details>
      )}
    </div>
  );
}
