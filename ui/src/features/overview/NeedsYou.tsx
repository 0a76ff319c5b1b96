import { useQuery } from "@tanstack/react-query";
import { useTranslation } from "react-i18next";
import type { Finding } from "@/api/generated/Finding";
import { useSession } from "@/api/list";
import { secretsQuery } from "@/api/queries";
import { type ScreenName, showScreen } from "@/app/view";
import { Button } from "@/components/Button";
import { statusQuery } from "@/features/backups/queries";
import { groupFindings } from "@/features/health/problems";
import { useDiagnosis } from "@/features/health/useDiagnosis";
import { useIndexing } from "@/features/search/queries";
import { syncQuery } from "@/features/sync/queries";
import { explainCause } from "@/i18n/explain";
import { nameSessions, titleOf } from "@/i18n/format";
import { Card, CardRow } from "./Card";

const MOST_STUCK = 3;

/** Nothing if nothing does. */
export function NeedsYou() {
  const { t } = useTranslation();
  const findings = useDiagnosis().data?.findings ?? [];
  // Listing secrets would otherwise build the index itself, with no progress shown.
  const enabled = useIndexing(({ hasRun }) => hasRun);
  const secrets = useQuery({ ...secretsQuery, enabled }).data ?? [];
  const [sync, backups] = [useQuery(syncQuery).data, useQuery(statusQuery).data];

  const problems = groupFindings(findings.filter(({ severity }) => severity !== "harmless"));
  const stuck = problems.filter(({ kind }) => kind === "stuck").slice(0, MOST_STUCK);
  const holders = new Set(secrets.flatMap(({ sessionIds }) => sessionIds)).size;
  const waiting = sync?.waiting.filter(({ reason }) => reason !== "turn-under-way").length ?? 0;
  const [others, conflicts] = [problems.length - stuck.length, sync?.conflicts.length ?? 0];
  const all: [title: string | false | undefined, screen: ScreenName, hint?: string][] = [
    [others > 0 && t("overview.problems", { count: others }), "health"],
    [backups?.hasFailed && t("overview.backupFailed"), "backups"],
    [
      holders > 0 &&
        t("overview.secrets", {
          count: secrets.length,
          what: t("count.sessions", { count: holders }),
        }),
      "health",
      t("overview.secretsHint"),
    ],
    [conflicts > 0 && t("sync.conflicts", { count: conflicts }), "sync"],
    [waiting > 0 && t("sync.waiting", { count: waiting }), "sync"],
  ];
  const rows = all.flatMap(([title, screen, hint]) => (title ? [{ title, screen, hint }] : []));
  if (stuck.length + rows.length === 0) return null;
  return (
    <Card title={t("overview.needsYou")}>
      {stuck.map(({ id, findings: [first] }) => first && <StuckRow key={id} finding={first} />)}
      {rows.map((row) => (
        <ReviewRow key={row.title} {...row} />
      ))}
    </Card>
  );
}

function StuckRow({ finding }: { finding: Finding }) {
  const { t } = useTranslation();
  const session = useSession(finding.sessionId);
  if (!session) return null;
  const title = t("overview.stuck", { what: nameSessions([{ title: titleOf(session) }]) });
  return <ReviewRow title={title} hint={explainCause(finding)} screen="health" />;
}

function ReviewRow({ screen, ...words }: { title: string; hint?: string; screen: ScreenName }) {
  const { t } = useTranslation();
  return (
    <CardRow {...words}>
      <Button onClick={() => showScreen(screen)}>{t("overview.review")}</Button>
    </CardRow>
  );
}
