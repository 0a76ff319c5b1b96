import { afterEach, beforeEach, expect, it, vi } from "vitest";
import { session } from "@/testing/session";
import { listQuery } from "./list";
import { diagnosisQuery, queryClient } from "./queries";
import { applyUpdate, takeChangedIds } from "./updates";

const RANGE = { offset: 0, limit: 2 };
const LISTED = listQuery({}, RANGE).queryKey;
const BY_SIZE = listQuery({ storage: { olderThanDays: null, largerThan: 0, empty: false } }, RANGE);
const PAGE = { sessions: [session("a"), session("b")], nesting: [], offset: 0, total: 900 };
const isOutdated = (key: readonly unknown[]) => queryClient.getQueryState(key)?.isInvalidated;
const update = (row: Parameters<typeof session>, hasNewVerdict = false) =>
  applyUpdate({ kind: "sessions", sessions: [session(...row)], hasNewVerdict });

beforeEach(async () => {
  vi.useFakeTimers();
  await update(["first"]);
  vi.runAllTimers();
  takeChangedIds();
  for (const key of [LISTED, BY_SIZE.queryKey]) queryClient.setQueryData(key, PAGE);
});

afterEach(() => {
  vi.useRealTimers();
  queryClient.clear();
});

it("shows a row that has grown at once, and fetches the lists after a pause", async () => {
  await update(["b", { turns: 2 }]);
  await update(["b", { turns: 3 }]);
  vi.advanceTimersByTime(1900);
  expect(queryClient.getQueryData(LISTED)?.sessions.map(({ turns }) => turns)).toEqual([1, 3]);
  expect(queryClient.getQueryData(BY_SIZE.queryKey)).toEqual(PAGE);
  expect(isOutdated(LISTED)).toBe(false);
  await vi.advanceTimersByTimeAsync(200);
  expect(isOutdated(LISTED)).toBe(true);
  expect(takeChangedIds()).toEqual(["b"]);
});

it("calls the doctor only for a new verdict", async () => {
  const key: readonly string[] = diagnosisQuery.queryKey;
  queryClient.setQueryData(key, {});
  await update(["a"]);
  expect(isOutdated(key)).toBe(false);
  await update(["a"], true);
  expect(isOutdated(key)).toBe(true);
});

it("has the whole home indexed once more than rows has changed", async () => {
  await applyUpdate({ kind: "everything" });
  expect(takeChangedIds()).toBeNull();
});
