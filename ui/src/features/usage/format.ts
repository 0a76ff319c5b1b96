import { t } from "i18next";
import type { Currency } from "@/api/generated/Currency";
import type { UsageRow } from "@/api/generated/UsageRow";
import { i18n } from "@/i18n";
import { facts, formatCompact } from "@/i18n/format";

/** A price, or a mark on an axis, has as many digits as it takes. */
export function formatPrice(amount: number, currency: Currency): string {
  return signOf(currency) + amount.toLocaleString(i18n.language, { maximumFractionDigits: 6 });
}

export function formatCost(amount: number, currency: Currency): string {
  if (isUnderOneCent(amount)) return `<${signOf(currency)}0.01`;
  const digits = { minimumFractionDigits: 2, maximumFractionDigits: 2 };
  return signOf(currency) + amount.toLocaleString(i18n.language, digits);
}

/** Says that a cost is an estimate, unless `formatCost` gives only a bound. */
export function formatEstimate(amount: number, currency: Currency): string {
  const cost = formatCost(amount, currency);
  return isUnderOneCent(amount) ? cost : i18n.t("usage.about", { cost });
}

function isUnderOneCent(amount: number): boolean {
  return amount > 0 && amount < 0.005;
}

export function signOf(currency: Currency): string {
  return currency === "CNY" ? "¥" : "$";
}

export function tokensOf(row: UsageRow): number {
  return row.inputTokens + row.cacheReadTokens + row.cacheWriteTokens + row.outputTokens;
}

/** Of the input. */
export function formatCacheShare(row: UsageRow): string {
  const share = row.cacheReadTokens / Math.max(1, tokensOf(row) - row.outputTokens);
  return share.toLocaleString(i18n.language, { style: "percent" });
}

export function describeTotal(total: UsageRow): string {
  return facts(
    t("count.tokens", { amount: formatCompact(tokensOf(total)) }),
    t("usage.cacheShare", { share: formatCacheShare(total) }),
    total.cost !== null && t("usage.estimate"),
    total.unpricedTokens > 0 &&
      t("usage.unpriced", { amount: formatCompact(total.unpricedTokens) }),
    total.webSearches > 0 && t("usage.webSearches", { count: total.webSearches }),
  );
}
