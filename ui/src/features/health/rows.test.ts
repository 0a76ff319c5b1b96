import { expect, it } from "vitest";
import type { Finding } from "@/api/generated/Finding";
import { canBeMadeAgain, tally } from "./problems";
import { healthRows } from "./rows";

function finding(sessionId: string | null, fields: Partial<Finding>): Finding {
  return {
    sessionId,
    code: "seq-gap",
    cause: "rows-lost",
    severity: "will-not-open",
    repairable: true,
    path: null,
    detail: "",
    ...fields,
  };
}

const gone = (sessionId: string, path: string | null, code = "missing-cwd") =>
  finding(sessionId, {
    code,
    path,
    cause: "folder-missing",
    severity: "cannot-continue",
    repairable: false,
  });

const findings = [
  finding(null, { cause: "broken-settings", severity: "stops-dsh", repairable: false }),
  finding("a", {}),
  gone("a", "/tides"),
  gone("b", "/tides"),
  finding("a", { cause: "leftover", severity: "harmless" }),
  finding("c", { cause: "leftover", severity: "harmless" }),
  finding(null, { cause: "stale-entry", severity: "harmless" }),
  finding(null, { cause: "stale-entry", severity: "harmless" }),
];

it("lists a session once, under its worst grade, and a folder once for all its sessions", () => {
  const shape = healthRows(findings, 3, true).map((row) =>
    "findings" in row ? [row.kind, row.findings.length] : row.id,
  );
  expect(shape).toEqual([
    "stops-dsh",
    ["home", 1],
    "will-not-open",
    ["session", 2],
    "folders",
    ["folder", 2],
    "old",
    "harmless",
    ["session", 1],
    ["home", 2],
  ]);
});

it("folds what is harmless, and has no rows for a sound home", () => {
  expect(healthRows(findings, 0, false).at(-1)?.id).toBe("harmless");
  expect(healthRows([], 0, true)).toEqual([]);
});

it("counts as mendable neither the harmless nor what is left to the user", () => {
  expect(tally(findings)).toEqual({ serious: 3, mendable: 2 });
});

it("offers to make only a folder that this OS can have", () => {
  const folders = [gone("a", "/tides"), gone("a", "C:\\tides", "foreign-cwd"), gone("a", null)];
  expect(folders.map(canBeMadeAgain)).toEqual([true, false, false]);
});
