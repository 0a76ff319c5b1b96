import { afterEach, beforeEach, expect, it, vi } from "vitest";
import { session } from "@/testing/session";
import { overviewQuery, queryClient } from "./queries";
import { latest } from "./rows";
import { applyUpdate, refreshHome, takeChangedIds } from "./updates";

const KEY: readonly string[] = overviewQuery.queryKey;
const listed = () => queryClient.getQueryData(overviewQuery.queryKey)?.sessions ?? [];
const shown = () => listed().map((row) => latest(row));
const update = (...row: Parameters<typeof session>) =>
  applyUpdate({ kind: "sessions", sessions: [session(...row)] });

beforeEach(async () => {
  vi.useFakeTimers();
  const sessions = Array.from({ length: 2000 }, (_, at) => session(`s${at}`));
  queryClient.setQueryData(KEY, { sessions });
  await update("s0", { title: "Just joined" });
  takeChangedIds();
});

afterEach(() => {
  vi.useRealTimers();
  queryClient.clear();
});

it("shows a row that has grown at once, and changes the overview after a pause", async () => {
  const before = listed();
  await update("s1", { turns: 2, revision: "2" });
  await update("s1", { turns: 3, revision: "3" });
  vi.advanceTimersByTime(900);
  expect(listed()).toBe(before);
  expect(shown()[1]?.turns).toBe(3);
  vi.advanceTimersByTime(200);
  expect(listed()[1]?.turns).toBe(3);
  expect(takeChangedIds()).toEqual(["s1"]);
});

it("takes any other change into the overview at once, with what has grown", async () => {
  await update("s2", { turns: 2, revision: "2" });
  await update("s3", { turns: 2, revision: "2", held: true });
  expect(listed().slice(2, 4)).toMatchObject([{ turns: 2 }, { held: true }]);
});

it("lets no growth hide a row that was fetched later", async () => {
  await update("s4", { turns: 2, revision: "2" });
  const fetched = session("s4", { turns: 1, revision: "compacted" });
  queryClient.setQueryData(KEY, { sessions: [fetched] });
  expect(shown()).toEqual([fetched]);
  vi.advanceTimersByTime(1100);
  expect(listed()).toEqual([fetched]);
});

it.each([
  ["an update", () => update("s5", { pinned: true })],
  [
    "a fetch",
    async () => {
      await refreshHome();
      queryClient.setQueryData(KEY, { sessions: [session("s5", { pinned: true })] });
    },
  ],
])("forgets a growth when %s brings the old revision back", async (_, bringBack) => {
  await update("s5", { bytes: 105, revision: "with a temporary file" });
  await bringBack();
  expect(shown().find(({ id }) => id === "s5")).toEqual(session("s5", { pinned: true }));
});

it("fetches and indexes the whole home for a row that it does not know", async () => {
  await update("new");
  expect(queryClient.getQueryState(KEY)?.isInvalidated).toBe(true);
  expect(takeChangedIds()).toBeNull();
});
