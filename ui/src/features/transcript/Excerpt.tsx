import "./transcript.css";
import type { ReactNode } from "react";
import { useTranslation } from "react-i18next";
import type { TranscriptEntry } from "@/api/generated/TranscriptEntry";
import { HidingSecrets } from "@/features/secrets/HiddenSecrets";
import { EntryView } from "./EntryView";

interface Props {
  entries: TranscriptEntry[];
  /** Those that the entries show. An imported chat has none. */
  secrets?: string[];
  cwd: string | null;
  /** What follows the last entry. */
  children?: ReactNode;
}

/** The start of a conversation that is not in the home. */
export function Excerpt({ entries, secrets = [], cwd, children }: Props) {
  const { t } = useTranslation();
  return (
    <div className="transcript-frame">
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls from the keyboard */}
      <section className="transcript selectable" aria-label={t("transcript.label")} tabIndex={0}>
        <div>
          <HidingSecrets values={secrets}>
            {entries.map((entry) => (
              <div key={entry.key} className="entry">
                <EntryView entry={entry} cwd={cwd} />
              </div>
            ))}
          </HidingSecrets>
          {children}
        </div>
      </section>
    </div>
  );
}
