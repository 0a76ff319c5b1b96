import { describe, expect, it } from "vitest";
import { i18n, languageTag } from ".";
import { explain } from "./explain";
import { formatAge, formatBytes, nameSessions } from "./format";

it("follows the system unless a language is chosen", () => {
  expect(languageTag("system", "zh_TW")).toBe("zh-CN");
  expect(languageTag("system", "de-DE")).toBe("en");
  expect(languageTag("en", "zh-CN")).toBe("en");
  expect(languageTag("zh", "en-GB")).toBe("zh-CN");
});

it("keeps a title as it was typed", () => {
  const title = "<b>$& {{count}} { $what } { common_undo } $t(common.undo)";
  const what = nameSessions([{ title }]);
  expect(i18n.t("done.pin", { what })).toBe(`Pinned “${title}”`);
});

it("words a count by its number, and gives a turn's number no comma", () => {
  const counts = [1, 1200].map((count) => i18n.t("count.sessions", { count }));
  expect(counts).toEqual(["1 session", "1,200 sessions"]);
  expect(i18n.t("transcript.turn", { turn: 1200 })).toBe("Turn 1200");
});

describe("a failure", () => {
  const held = { code: "session-held", id: "s-1", message: "DSH has s-1 open.", hint: "Quit." };

  it("names a session by its title", () => {
    expect(explain(held, "$& costs")).toEqual({
      message: "DSH has “$& costs” open.",
      hint: "Install the link, or quit DSH (the desktop app from its tray or Dock).",
    });
  });

  it("is worded afresh in Chinese", async () => {
    await i18n.changeLanguage("zh-CN");
    expect(explain(held).message).toBe("DSH 正在使用 s-1。");
  });

  it("has the window's hint where the command's names a command", () => {
    const failure = { code: "interrupted", operation: 1234, message: "", hint: "`drydock sync`" };
    expect(explain(failure)).toEqual({
      message: "Operation 1234 was interrupted, and some sessions may be out of the home.",
      hint: "Open Drydock again to finish it or roll it back.",
    });
  });

  it("is worded by whether a field is there", () => {
    const hint = (earlier: string | null) =>
      explain({ ...held, code: "changed-since", earlier }).hint;
    expect(hint("v1")).toBe("Its earlier version can be restored as a copy.");
    expect(hint(null)).toBe("Undo later changes first, or make the opposite change by hand.");
  });

  it("may be anything that was thrown", () => {
    expect(explain(new Error("boom")).hint).toContain("boom");
  });
});

it("rounds sizes without reaching 1000 of a unit", () => {
  const sizes = [0, 999, 1000, 38_400, 999_600, 1_240_000].map(formatBytes);
  expect(sizes).toEqual(["0 B", "999 B", "1 KB", "38 KB", "1 MB", "1.2 MB"]);
});

it("words an age by the calendar", () => {
  const now = new Date(2026, 2, 1, 9, 0).getTime();
  const age = (...time: [number, number, number, number, number]) =>
    formatAge(new Date(...time).getTime(), now);
  expect(age(2026, 2, 1, 9, 0)).toBe("now");
  expect(age(2026, 2, 1, 8, 48)).toBe("12 min");
  expect(age(2026, 2, 1, 0, 30)).toBe("8 h");
  expect(age(2026, 1, 28, 23, 0)).toBe("Yesterday");
  expect(age(2026, 1, 27, 23, 0)).toBe("Feb 27");
  expect(age(2025, 11, 31, 0, 0)).toBe("Dec 31, 2025");
  expect(formatAge(9e15, now)).toBe("—");
});
