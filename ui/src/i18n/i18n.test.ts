import { describe, expect, it } from "vitest";
import { i18n, languageTag } from ".";
import { en } from "./en";
import { explain } from "./explain";
import { formatAge, formatBytes, nameSessions } from "./format";
import { zh } from "./zh";
import { zhFailures } from "./zh-failures";

function placeholders(words: object, prefix = ""): [key: string, names: string[]][] {
  return Object.entries(words).flatMap(([key, value]) => {
    if (typeof value !== "string") return placeholders(value, `${prefix}${key}.`);
    const names = [...value.matchAll(/{{(.*?)}}/g)].map(([placeholder]) => placeholder).sort();
    return key.endsWith("_one") ? [] : [[prefix + key, names]];
  });
}

it("gives Chinese the same placeholders as English", () => {
  expect(Object.fromEntries(placeholders(zh))).toEqual(Object.fromEntries(placeholders(en)));
});

it("leaves no English sentence in the Chinese", () => {
  const texts = (words: object): string[] =>
    Object.values(words).flatMap((value) => (typeof value === "string" ? value : texts(value)));
  const failure = new Proxy({}, { get: () => "x" }) as never;
  const failures = Object.values(zhFailures).flatMap((explain) => explain(failure));
  const isEnglish = (text: string) => /[a-z] [a-z]/.test(text) && !/\p{Script=Han}/u.test(text);
  expect([...texts(zh), ...failures].filter(isEnglish)).toEqual([]);
  expect(texts(en).filter(isEnglish).length).toBeGreaterThan(100);
});

it("follows the system unless a language is chosen", () => {
  expect(languageTag("system", "zh_TW")).toBe("zh-CN");
  expect(languageTag("system", "de-DE")).toBe("en");
  expect(languageTag("en", "zh-CN")).toBe("en");
  expect(languageTag("zh", "en-GB")).toBe("zh-CN");
});

it("keeps a title as it was typed", () => {
  const title = "<b>$& {{count}} $t(common.undo)";
  const what = nameSessions([{ title }]);
  expect(i18n.t("done.pin", { what })).toBe(`Pinned “${title}”`);
});

describe("a failure", () => {
  const held = { code: "session-held", id: "s-1", message: "DSH has s-1 open.", hint: "Quit." };

  it("names a session by its title", () => {
    expect(explain(held, "$& costs")).toEqual({
      message: "DSH has “$& costs” open.",
      hint: "Quit.",
    });
  });

  it("is worded afresh in Chinese", async () => {
    await i18n.changeLanguage("zh-CN");
    expect(explain(held).message).toBe("DSH 正在使用 s-1。");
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
