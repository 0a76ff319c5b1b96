import { expect, it, vi } from "vitest";
import { knownTitle, learnTitles } from "./titles";

it("looks up only the sessions that failures and notices name", async () => {
  const lookUp = vi.fn(async () => [{ id: "held", title: "Tides" }]);
  const outcome = {
    sessions: [{ id: "deleted", title: "Knots" }, { id: "other" }],
    notes: [{ code: "scheduled-task", session: "deleted" }],
    skipped: [{ failure: { code: "session-held", id: "held" } }],
  };
  await learnTitles(outcome, lookUp);
  await learnTitles({ sessions: outcome.sessions }, lookUp);
  expect(lookUp.mock.calls).toEqual([[["deleted", "held"]]]);
  expect(["held", "deleted", "other"].map(knownTitle)).toEqual(["Tides", "Knots", undefined]);
});
