import { keepPreviousData, queryOptions } from "@tanstack/react-query";
import type { PriceChange } from "@/api/generated/PriceChange";
import type { Session } from "@/api/generated/Session";
import type { UsageGrouping } from "@/api/generated/UsageGrouping";
import { runJob } from "@/api/jobs";
import { LIVE, queryClient } from "@/api/queries";
import { call } from "@/api/shell";

const USAGE = [...LIVE, "usage"] as const;
/** A turn spoils no query but its own session's, and the sum need not follow each. */
const REFRESH_MS = 300_000;

export function usageQuery(by: UsageGrouping, since: string | null) {
  return queryOptions({
    queryKey: [...USAGE, by, since],
    queryFn: ({ signal }) => runJob("scan", (job) => call("usage", { by, since, job }), signal),
    placeholderData: keepPreviousData,
    refetchInterval: REFRESH_MS,
    gcTime: 0,
  });
}

export const pricesQuery = queryOptions({
  queryKey: ["prices"],
  queryFn: () => call("prices", {}),
  gcTime: 0,
});

export async function changePrices(change: PriceChange) {
  queryClient.setQueryData(pricesQuery.queryKey, await call("change_prices", { change }));
  await queryClient.invalidateQueries({ queryKey: USAGE });
}

/** Its first and last local day, as YYYY-MM-DD. */
export function thisMonth(now: number): { first: string; last: string } {
  const today = new Date(now);
  const day = (months: number, date: number) =>
    new Date(Date.UTC(today.getFullYear(), today.getMonth() + months, date))
      .toISOString()
      .slice(0, 10);
  return { first: day(0, 1), last: day(1, 0) };
}

/** It is asked again for each turn, not for each of the many events in one. */
export function sessionCostQuery({ id, turns, activity }: Session) {
  return queryOptions({
    queryKey: [...USAGE, "session-cost", id, turns, activity],
    queryFn: () => call("session_cost", { id }),
    placeholderData: keepPreviousData,
    refetchInterval: REFRESH_MS,
    gcTime: 0,
  });
}
