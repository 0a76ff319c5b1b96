import { expect, it } from "vitest";
import type { Notice } from "@/api/generated/Notice";
import { i18n } from "@/i18n";
import { explainNote } from "@/i18n/explain";

const ACCOUNT: Notice = {
  code: "accounted",
  records: 1204,
  carried: 1200,
  leftOut: [
    { reason: "repeat", count: 3 },
    { reason: "no-text", count: 1 },
  ],
};

it("accounts for every record of an import, in both languages", async () => {
  expect(explainNote({ ...ACCOUNT, records: 1200, leftOut: [] })).toBe(
    "Records in the source: 1,200. Carried over: 1,200.",
  );
  expect(explainNote(ACCOUNT)).toBe(
    "Records in the source: 1,204. Carried over: 1,200. Left out: repeats of other records (3); records with no text (1).",
  );
  await i18n.changeLanguage("zh-CN");
  expect(explainNote(ACCOUNT)).toBe(
    "来源共有 1,204 条记录，导入 1,200 条。未导入：与其他记录重复的内容（3 条）；没有文字的记录（1 条）。",
  );
});
