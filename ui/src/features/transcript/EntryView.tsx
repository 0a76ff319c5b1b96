import { Bot } from "lucide-react";
import { memo, type ReactElement } from "react";
import { useTranslation } from "react-i18next";
import type { TranscriptEntry } from "@/api/generated/TranscriptEntry";
import { useSession } from "@/api/list";
import { openSession } from "@/app/view";
import { Button } from "@/components/Button";
import { TextWithSecrets } from "@/features/secrets/HiddenSecrets";
import { Attachments } from "./Attachments";
import { Fold } from "./Fold";
import { LongText } from "./LongText";
import { Markdown } from "./Markdown";
import { ToolView } from "./ToolView";

/** What Drydock itself has put in a log: an imported chat's abandoned branch, and an excerpt. */
const OWN_SOURCES = new Map([
  ["plugin:drydock/abandoned", "import.abandoned" as const],
  ["plugin:drydock/shortened", "transcript.excerpt" as const],
]);

const asMarkdown = (shown: string, whole: string) => <Markdown text={shown} whole={whole} />;
const asPlain = (text: string) => (
  <p className="plain-text">
    <TextWithSecrets text={text} />
  </p>
);

export const EntryView = memo(
  ({ entry, cwd }: { entry: TranscriptEntry; cwd: string | null }): ReactElement => {
    const { t } = useTranslation();
    switch (entry.kind) {
      case "user":
        return (
          <article className="prompt" aria-label={t("transcript.you")}>
            <Attachments attachments={entry.attachments} />
            {entry.text && (
              <div className="bubble">
                <LongText text={entry.text} limit={3_000} render={asPlain} />
              </div>
            )}
          </article>
        );
      case "assistant":
        return (
          <article className="reply">
            <LongMarkdown text={entry.text} />
            <Attachments attachments={entry.attachments} />
          </article>
        );
      case "reasoning": {
        const seconds = Math.round((entry.millis ?? 0) / 1000);
        return (
          <Fold
            summary={
              seconds > 0 ? t("transcript.thoughtFor", { seconds }) : t("transcript.thought")
            }
          >
            <LongMarkdown text={entry.text} />
          </Fold>
        );
      }
      case "tool":
        return <ToolView tool={entry} cwd={cwd} />;
      case "context":
        return (
          <Fold
            summary={t(OWN_SOURCES.get(entry.source) ?? "transcript.context", {
              source: entry.source,
            })}
          >
            <LongText text={entry.text} render={asPlain} />
            <Attachments attachments={entry.attachments} />
          </Fold>
        );
      case "timeline":
        return (
          <Fold summary={t(entry.byUser ? "transcript.timelineNote" : "transcript.timeline")}>
            <LongText text={entry.text} render={asPlain} />
          </Fold>
        );
      case "compaction":
        return (
          <>
            <p className="mark">{t("transcript.compacted")}</p>
            <Fold summary={t("transcript.summary")}>
              <LongMarkdown text={entry.summary} />
            </Fold>
          </>
        );
      case "subagent":
        return (
          <p className="aside">
            <Bot />
            {t("transcript.subagent")}
            <span className="clip">
              <TextWithSecrets text={entry.label ?? ""} />
            </span>
            <SessionLink id={entry.sessionId} label={t("common.open")} />
          </p>
        );
      case "fork-point":
        return (
          <p className="mark">
            {t("transcript.forkPoint")}
            <SessionLink id={entry.parent} label={t("transcript.openParent")} />
          </p>
        );
      case "stopped": {
        const { reason, message } = entry;
        const known = reason === "aborted" || reason === "error";
        return (
          <>
            <p className="mark">
              {known ? t(`transcript.${reason}`) : t("transcript.unfinished", { reason })}
            </p>
            {message && (
              <p className="stop-message">
                <TextWithSecrets text={message} />
              </p>
            )}
          </>
        );
      }
      case "gap":
        return <p className="mark gap">{t("transcript.gap")}</p>;
    }
  },
);

function LongMarkdown({ text }: { text: string }) {
  return <LongText text={text} isMarkdown render={asMarkdown} />;
}

function SessionLink({ id, label }: { id: string | null; label: string }) {
  const session = useSession(id);
  if (!session) return null;
  return (
    <Button tone="link" onClick={() => openSession(session.id)}>
      {label}
    </Button>
  );
}
