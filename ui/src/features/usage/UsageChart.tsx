import "./usage.css";
import { useTranslation } from "react-i18next";
import type { UsageReport } from "@/api/generated/UsageReport";
import type { UsageRow } from "@/api/generated/UsageRow";
import { facts, formatCompact } from "@/i18n/format";
import { keysBetween, roundUp } from "./axes";
import { describeTotal, formatCost, formatPrice, tokensOf } from "./format";

interface Props {
  /** By day or by month. */
  report: UsageReport;
  /** From its first row to its last by default. */
  range?: { first: string; last: string };
}

/** It shows the cost, or tokens if none has a price. */
export function UsageChart({ report: { rows, total, currency }, range }: Props) {
  const { t } = useTranslation();
  const keys = keysBetween(
    range?.first ?? rows[0]?.key ?? "",
    range?.last ?? rows.at(-1)?.key ?? "",
  );
  const byKey = new Map(rows.map((row) => [row.key, row]));
  const isCost = total.cost !== null;
  const amountOf = (row?: UsageRow) => (row && (isCost ? row.cost : tokensOf(row))) ?? 0;
  const top = roundUp(Math.max(...keys.map((key) => amountOf(byKey.get(key)))));
  const describe = (key: string) => {
    const row = byKey.get(key);
    return facts(
      key,
      row?.cost != null && formatCost(row.cost, currency),
      row && describeTotal(row),
    );
  };
  const marks = new Set([
    keys[0],
    keys.length > 6 ? keys[keys.length >> 1] : undefined,
    keys.at(-1),
  ]);
  return (
    <div className="usage-chart" role="img" aria-label={t("usage.chart")}>
      <div className="usage-amounts">
        {[top, top / 2, 0].map((amount) => (
          <small key={amount}>
            {isCost ? formatPrice(amount, currency) : formatCompact(amount)}
          </small>
        ))}
      </div>
      <div className="usage-bars">
        {keys.map((key) => {
          const share = amountOf(byKey.get(key)) / top;
          return (
            <div key={key} title={describe(key)}>
              <span style={{ height: share && `max(2px, ${share * 100}%)` }} />
            </div>
          );
        })}
      </div>
      <div className="usage-dates">
        {[...marks].map((key) => key && <small key={key}>{key}</small>)}
      </div>
    </div>
  );
}
