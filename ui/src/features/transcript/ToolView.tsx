import { use } from "react";
import { useTranslation } from "react-i18next";
import type { LineChange } from "@/api/generated/LineChange";
import type { ToolUse } from "@/api/generated/ToolUse";
import { Badge } from "@/components/Badge";
import { TextWithSecrets } from "@/features/secrets/HiddenSecrets";
import { below } from "@/lib/paths";
import { Attachments } from "./Attachments";
import { CodeBlock } from "./CodeBlock";
import { DiffView, unified } from "./DiffView";
import { Fold } from "./Fold";
import { LongText } from "./LongText";
import { Revealed } from "./sought";
import { parseInput, shellLanguage } from "./toolInput";

const VERBS = ["read", "write", "edit", "subagent"] as const;
/** A longer edit starts folded. */
const MOST_OPEN_LINES = 40;

export function ToolView({ tool, cwd }: { tool: ToolUse; cwd: string | null }) {
  const { t } = useTranslation();
  const { name, subject, output, failed, diffs, attachments } = tool;
  const verb = shellLanguage(name) ? "bash" : VERBS.find((known) => known === name);
  const lines = diffs.flatMap((diff) => diff.lines);
  const count = (kind: LineChange) => lines.filter(({ change }) => change === kind).length;
  const showsDiff = lines.length > 0 && !failed;
  const sought = use(Revealed);
  const hidesMatch = sought !== null && unified(diffs).search(sought.pattern) < 0;
  const summary = (
    <>
      <span>{verb ? t(`transcript.tool.${verb}`) : name || t("transcript.unknownTool")}</span>
      {subject && (
        <code className="clip">
          <TextWithSecrets text={below(cwd, subject)?.slice(1) || subject} />
        </code>
      )}
      {showsDiff && (
        <span>
          <ins>+{count("added")}</ins> <del>−{count("removed")}</del>
        </span>
      )}
      {failed && <Badge tone="danger">{t("transcript.failed")}</Badge>}
      {output === null && <Badge>{t("transcript.noResult")}</Badge>}
    </>
  );
  return (
    <>
      <Fold summary={summary} card={showsDiff && !hidesMatch && lines.length <= MOST_OPEN_LINES}>
        {showsDiff && !hidesMatch ? <DiffView diffs={diffs} /> : <Exchange tool={tool} />}
      </Fold>
      <Attachments attachments={attachments} />
    </>
  );
}

function Exchange({ tool: { name, arguments: input, output } }: { tool: ToolUse }) {
  const { t } = useTranslation();
  const { command, rest } = parseInput(name, input);
  return (
    <>
      {command && (
        <LongCode text={command} label={t("transcript.command")} language={shellLanguage(name)} />
      )}
      {rest && <LongCode text={rest} label={t("transcript.input")} language="json" />}
      {output && <LongCode text={output} label={t("transcript.output")} />}
    </>
  );
}

function LongCode({ text, label, language }: { text: string; label: string; language?: string }) {
  const asCode = (shown: string) => (
    <CodeBlock code={shown} label={label} language={language} wholeCode={() => text} />
  );
  return <LongText text={text} render={asCode} />;
}
