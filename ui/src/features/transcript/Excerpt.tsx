import "./transcript.css";
import type { ReactNode } from "react";
import { useTranslation } from "react-i18next";
import type { TranscriptEntry } from "@/api/generated/TranscriptEntry";
import { EntryView } from "./EntryView";

interface Props {
  entries: TranscriptEntry[];
  cwd: string | null;
  /** What follows the last entry. */
  children?: ReactNode;
}

/** The start of a conversation that is not in the home. */
export function Excerpt({ entries, cwd, children }: Props) {
  const { t } = useTranslation();
  return (
    <div className="transcript-frame">
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls from the keyboard */}
      <section className="transcript selectable" aria-label={t("transcript.label")} tabIndex={0}>
        <div>
          {entries.map((entry) => (
            <div key={entry.key} className="entry">
              <EntryView entry={entry} cwd={cwd} />
            </div>
          ))}
          {children}
        </div>
      </section>
    </div>
  );
}
