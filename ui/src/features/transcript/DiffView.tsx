import type { Diff } from "@/api/generated/Diff";
import type { LineChange } from "@/api/generated/LineChange";
import { TextWithSecrets } from "@/features/secrets/HiddenSecrets";
import { LongText } from "./LongText";

const SIGNS: Record<LineChange, string> = { kept: " ", added: "+", removed: "-" };

export function DiffView({ diffs }: { diffs: Diff[] }) {
  return <LongText text={unified(diffs)} render={asDiff} />;
}

export function unified(diffs: Diff[]): string {
  const hunk = ({ lines }: Diff) =>
    lines.map(({ change, text }) => SIGNS[change] + text).join("\n");
  return diffs.map(hunk).join("\n⋯\n");
}

function asDiff(text: string) {
  return (
    <pre className="diff">
      {text.split("\n").map((line, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: lines repeat, and never move
        <span key={index} data-sign={line.charAt(0)}>
          <TextWithSecrets text={line.slice(1) || "\n"} />
        </span>
      ))}
    </pre>
  );
}
