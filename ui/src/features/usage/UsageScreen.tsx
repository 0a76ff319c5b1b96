import "./usage.css";
import { useQuery } from "@tanstack/react-query";
import { ChartColumn } from "lucide-react";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import type { UsageGrouping } from "@/api/generated/UsageGrouping";
import type { UsageReport } from "@/api/generated/UsageReport";
import type { UsageRow } from "@/api/generated/UsageRow";
import { runJob } from "@/api/jobs";
import { call } from "@/api/shell";
import { openSession } from "@/app/view";
import { Button } from "@/components/Button";
import { showDialog } from "@/components/Dialog";
import { Screen } from "@/components/Screen";
import { Segments } from "@/components/Segments";
import { Select } from "@/components/Select";
import { Empty, Failed, Loading } from "@/components/States";
import { showToast } from "@/components/toasts";
import { formatCompact, titleOf } from "@/i18n/format";
import { lastSegment } from "@/lib/paths";
import { useNow } from "@/lib/useNow";
import { describeTotal, formatCacheShare, formatCost, formatEstimate } from "./format";
import { PricesDialog } from "./PricesDialog";
import { thisMonth, usageQuery } from "./queries";
import { UsageChart } from "./UsageChart";

const GROUPINGS = ["day", "month", "model", "workspace", "session"] as const;
const COLUMNS = ["input", "cached", "output", "cost"] as const;
const FIRST_ROWS = 100;

export function UsageScreen() {
  const { t } = useTranslation();
  const [by, setBy] = useState<UsageGrouping>("day");
  const [since, setSince] = useState<string | null>("30d");
  const { first } = thisMonth(useNow());
  const query = useQuery(usageQuery(by, since));

  async function save() {
    const path = await runJob("scan", (job) => call("save_usage", { by, since, job }));
    if (path) showToast({ message: t("notes.saved", { name: lastSegment(path) }) });
  }

  const actions = (
    <>
      <Button onClick={() => showDialog(<PricesDialog />)}>{t("usage.prices")}…</Button>
      <Button onClick={save}>{t("usage.saveCsv")}</Button>
    </>
  );
  return (
    <Screen title={t("usage.title")} lead={t("usage.lead")} actions={actions}>
      <div className="usage-choices">
        <Segments
          label={t("usage.groupBy")}
          value={by}
          options={GROUPINGS.map((each) => [each, t(`usage.by.${each}`)])}
          onChange={setBy}
        />
        <Select
          label={t("usage.period")}
          value={since}
          options={[
            [first, t("overview.thisMonth")],
            ["30d", t("search.period.month")],
            ["1y", t("search.period.year")],
            [null, t("search.period.any")],
          ]}
          onChange={setSince}
        />
      </div>
      {query.isPending && <Loading job="scan" />}
      {query.isError && <Failed error={query.error} retry={query.refetch} />}
      {query.isSuccess && <Report report={query.data} />}
    </Screen>
  );
}

function Report({ report }: { report: UsageReport }) {
  const { t } = useTranslation();
  const [limit, setLimit] = useState(FIRST_ROWS);
  const { by, rows, total, currency } = report;
  if (rows.length === 0) return <Empty icon={ChartColumn} title={t("usage.none")} />;
  const isOverTime = by === "day" || by === "month";
  const shown = (isOverTime ? [...rows].reverse() : rows).slice(0, limit);
  return (
    <div className="usage">
      {total.cost !== null && <h3>{formatEstimate(total.cost, currency)}</h3>}
      <small>{describeTotal(total)}</small>
      {isOverTime && <UsageChart report={report} />}
      <table className="figures">
        <thead>
          <tr>
            <th>{t(`usage.by.${by}`)}</th>
            {COLUMNS.map((column) => (
              <th key={column}>{t(`usage.${column}`)}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {shown.map((row) => (
            <tr key={row.key}>
              <td className="clip" title={row.key}>
                <RowName by={by} row={row} />
              </td>
              <td>{formatCompact(row.inputTokens + row.cacheWriteTokens)}</td>
              <td>
                {formatCompact(row.cacheReadTokens)} <small>({formatCacheShare(row)})</small>
              </td>
              <td>{formatCompact(row.outputTokens)}</td>
              <td>{row.cost === null ? t("usage.noPrice") : formatCost(row.cost, currency)}</td>
            </tr>
          ))}
        </tbody>
      </table>
      {rows.length > limit && (
        <Button tone="link" onClick={() => setLimit(limit * 4)}>
          {t("search.showMore")}
        </Button>
      )}
    </div>
  );
}

function RowName({ by, row }: { by: UsageGrouping; row: UsageRow }) {
  const { t } = useTranslation();
  if (by === "workspace") return row.title ?? t("sidebar.ungrouped");
  if (by !== "session") return row.key || t("usage.unknownModel");
  return (
    <Button tone="link" onClick={() => openSession(row.key)}>
      {titleOf(row)}
    </Button>
  );
}
