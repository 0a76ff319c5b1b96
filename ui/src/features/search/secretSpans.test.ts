import { expect, it } from "vitest";
import { spellingsOf } from "@/features/secrets/spellings";
import { withSecretsApart } from "./secretSpans";

it("finds a secret that a match cuts in two", () => {
  const spans = [
    { text: "Use Gull7", marked: false },
    { text: "tern", marked: true },
    { text: "9skua here", marked: false },
  ];
  expect(withSecretsApart(spans, spellingsOf(["Gull7tern9skua"]))).toEqual([
    { text: "Use ", marked: false, secret: false },
    { text: "Gull7", marked: false, secret: true },
    { text: "tern", marked: true, secret: true },
    { text: "9skua", marked: false, secret: true },
    { text: " here", marked: false, secret: false },
  ]);
});
