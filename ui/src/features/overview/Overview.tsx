import "./overview.css";
import { useQuery } from "@tanstack/react-query";
import { useTranslation } from "react-i18next";
import { listQuery } from "@/api/list";
import { openSession, showScreen } from "@/app/view";
import { Button } from "@/components/Button";
import { Loading } from "@/components/States";
import { SessionBadges } from "@/features/sessions/SessionBadges";
import { describeTotal, formatCost } from "@/features/usage/format";
import { thisMonth, usageQuery } from "@/features/usage/queries";
import { UsageChart } from "@/features/usage/UsageChart";
import { Problem } from "@/features/vault/Problem";
import { formatMoment, titleOf } from "@/i18n/format";
import { useNow } from "@/lib/useNow";
import { Card, CardRow } from "./Card";
import { NeedsYou } from "./NeedsYou";
import { Protection } from "./Protection";

const MOST_OPEN = 5;

/** Its cards wait until the home `isLookedAt`, so that the list comes first. */
export function Overview({ isLookedAt }: { isLookedAt: boolean }) {
  const { t } = useTranslation();
  if (!isLookedAt) return <Loading />;
  return (
    <div className="overview">
      <h2>{t("overview.title")}</h2>
      <Protection />
      <NeedsYou />
      <OpenSessions />
      <Spending />
    </div>
  );
}

function OpenSessions() {
  const { t } = useTranslation();
  const page = useQuery(listQuery({ state: "open" }, { offset: 0, limit: MOST_OPEN })).data;
  if (!page?.total) return null;
  return (
    <Card title={t("list.state.open")} aside={t("count.sessions", { count: page.total })}>
      {page.sessions.map((session) => (
        <CardRow key={session.id} title={titleOf(session)} hint={formatMoment(session.updatedAt)}>
          <SessionBadges session={session} />
          <Button onClick={() => openSession(session.id)}>{t("common.open")}</Button>
        </CardRow>
      ))}
    </Card>
  );
}

function Spending() {
  const { t } = useTranslation();
  const month = thisMonth(useNow());
  const { data: report, error } = useQuery(usageQuery("day", month.first));
  if (!report) return <Problem error={error} />;
  const { total, currency, rows } = report;
  const title =
    total.cost === null
      ? t("overview.thisMonth")
      : t("overview.spent", { cost: formatCost(total.cost, currency) });
  const more = (
    <Button tone="link" onClick={() => showScreen("usage")}>
      {t("common.details")}
    </Button>
  );
  return (
    <Card title={title} aside={more}>
      <small>{rows.length > 0 ? describeTotal(total) : t("usage.none")}</small>
      {rows.length > 0 && <UsageChart report={report} range={month} />}
    </Card>
  );
}
