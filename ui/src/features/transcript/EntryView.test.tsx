import { renderToStaticMarkup } from "react-dom/server";
import { expect, it, vi } from "vitest";
import type { TranscriptEntry } from "@/api/generated/TranscriptEntry";
import { call } from "@/api/shell";
import { IconButton } from "@/components/Button";
import { EntryView } from "./EntryView";
import { Revealed } from "./sought";

vi.mock("@/api/shell");
vi.mock("@/components/Button");
vi.mock("@/components/toasts");

const PLACE = { key: "1.0", turn: 1, time: 0, hidden: false, attachments: [] };
const LINES = Array.from({ length: 5000 }, (_, at) => `print(${at})`);

/** Draws `entry` unfolded, as the first match of `pattern` in it would have it. */
function render(entry: TranscriptEntry, pattern: RegExp) {
  return renderToStaticMarkup(
    <Revealed value={{ pattern, entry: entry.key, page: 0, nth: 0 }}>
      <EntryView entry={entry} cwd={null} />
    </Revealed>,
  );
}

it.each<[string, TranscriptEntry]>([
  [
    "a code block",
    {
      ...PLACE,
      kind: "assistant",
      text: ["- Run:", "  ```", ...LINES.map((line) => `  ${line}`), "  ```", "Done."].join("\n"),
    },
  ],
  [
    "a tool's output",
    {
      ...PLACE,
      kind: "tool",
      name: "bash",
      subject: null,
      arguments: "",
      output: LINES.join("\n"),
      failed: false,
      diffs: [],
    },
  ],
])("copies all of %s that is shown in part", async (_, entry) => {
  expect(render(entry, /print/g)).not.toContain("print(4999)");
  const copy = vi.mocked(IconButton).mock.lastCall?.[0].onClick as () => Promise<void>;
  await copy();
  expect(call).toHaveBeenLastCalledWith("copy_text", { text: LINES.join("\n") });
});

it("shows a match that runs through bold text late in a long reply", () => {
  const text = `${"潮".repeat(30_000)}\n\n留意**浅滩**`;
  const html = render({ ...PLACE, kind: "assistant", text }, /留意浅滩/g);
  expect(html).toContain("留意<strong>浅滩</strong>");
});

it("shows a shell call as its command, and the other arguments after it", () => {
  const input = JSON.stringify({ command: 'cd C:\\tides\necho "ebb"', timeout: 5 });
  const call = { name: "bash", subject: null, arguments: input, output: "", failed: false };
  const html = render({ ...PLACE, ...call, kind: "tool", diffs: [] }, /ebb/g);
  const text = html.replace(/<[^>]*>/g, "").replaceAll("&quot;", '"');
  expect(text).toContain('Commandcd C:\\tides\necho "ebb"Input{\n  "timeout": 5\n}');
});
