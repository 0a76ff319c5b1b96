import { renderToStaticMarkup } from "react-dom/server";
import { expect, it } from "vitest";
import { LongText } from "@/features/transcript/LongText";
import { Markdown } from "@/features/transcript/Markdown";
import { HidingSecrets, TextWithSecrets } from "./HiddenSecrets";
import { placeholdersFor, revealed, spellingsOf } from "./spellings";

const SECRET = 'hunter*2*"tide"';

function shown(children: React.ReactNode): string {
  const html = renderToStaticMarkup(<HidingSecrets values={[SECRET]}>{children}</HidingSecrets>);
  expect(html).not.toContain("hunter");
  return html.replace(/<[^>]*>/g, "").replaceAll("••••••••", "#");
}

it("hides a secret in prose, code and links, whatever Markdown would make of it", () => {
  const text = `Use ${SECRET}, \`${SECRET}\` or [this](https://example.com/${SECRET})\n\n~~~sh\nP=${SECRET}\n~~~`;
  expect(shown(<Markdown text={text} />)).toBe("Use #, # or this\nshP=#");
});

it("hides it as JSON spells it, and where a text is cut inside it", () => {
  expect(shown(<TextWithSecrets text={`[${JSON.stringify(SECRET).slice(1, -1)}]`} />)).toBe("[#]");
  expect(shown(<TextWithSecrets text={`login ${SECRET.slice(0, 10)}…`} />)).toBe("login #…");
  const render = (text: string) => <TextWithSecrets text={text} />;
  expect(shown(<LongText text={`is ${SECRET} and so on`} limit={10} render={render} />)).toMatch(
    /^is #/,
  );
});

it("gives the secret back for what is copied", () => {
  const { placeholders, put } = placeholdersFor(spellingsOf([SECRET]));
  expect(revealed(put(`P=${SECRET};`), placeholders)).toBe(`P=${SECRET};`);
});
