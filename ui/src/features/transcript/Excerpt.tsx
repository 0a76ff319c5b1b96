import "./transcript.css";
import type { ReactNode } from "react";
import { useTranslation } from "react-i18next";
import type { TranscriptEntry } from "@/api/generated/TranscriptEntry";
import { HidingSecrets } from "@/features/secrets/HiddenSecrets";
import { Rows } from "./Rows";
import { useFolds } from "./useFolds";
import { rowsOf } from "./workings";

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
  const rows = rowsOf(entries);
  const folds = useFolds(rows);
  return (
    <div className="transcript-frame">
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls from the keyboard */}
      <section className="transcript selectable" aria-label={t("transcript.label")} tabIndex={0}>
        <div>
          <HidingSecrets values={secrets} data={entries}>
            <Rows rows={rows} folds={folds} cwd={cwd} />
          </HidingSecrets>
          {children}
        </div>
      </section>
    </div>
  );
}
