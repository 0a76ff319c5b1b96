import { renderToStaticMarkup } from "react-dom/server";
import { expect, it } from "vitest";
import { HidingSecrets } from "@/features/secrets/HiddenSecrets";
import { TerminalText, withoutTerminalCodes } from "./TerminalText";

const render = (text: string) =>
  renderToStaticMarkup(
    <HidingSecrets values={["hunter2tide"]}>
      <TerminalText text={text} />
    </HidingSecrets>,
  );

it("shows colour codes as colours, and leaves other codes out", () => {
  expect(render("\u001b[1;91mFAILED\u001b[0m\u001b[2K <a>")).toBe(
    '<span data-colour="red" data-bold="true">FAILED</span><span> &lt;a&gt;</span>',
  );
});

it("hides a secret that colours part", () => {
  const html = render("key=\u001b[31mhunter\u001b[0m2tide");
  expect(html).toContain("••••");
  expect(html).not.toMatch(/hunter|2tide/);
});

it("copies the text alone", () => {
  expect(withoutTerminalCodes("\u001b[31mFAILED\u001b[0m <a>\n")).toBe("FAILED <a>\n");
});
