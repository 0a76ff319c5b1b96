import { EyeOff } from "lucide-react";
import { memo } from "react";
import { useTranslation } from "react-i18next";
import type { TranscriptEntry } from "@/api/generated/TranscriptEntry";
import { MessageFooter, MessageMenu } from "@/features/messages/MessageMenu";
import { EntryView } from "./EntryView";
import { Revealed, type Sought } from "./sought";
import type { Folds } from "./useFolds";
import { WorkingsLine } from "./WorkingsLine";
import type { Row } from "./workings";

interface Props {
  rows: Row[];
  folds: Folds;
  cwd: string | null;
  sought?: Sought | null;
}

export function Rows({ rows, folds, cwd, sought }: Props) {
  return rows.map(({ entry, turn, work, isFolded, hasFooter }) => {
    const isOpen = folds.open.has(turn);
    if (work) {
      const onToggle = () => folds.toggle(turn);
      return <WorkingsLine key={`work ${entry.key}`} {...{ work, isOpen, onToggle }} />;
    }
    if (isFolded && !isOpen) return null;
    return (
      <Entry
        key={entry.key}
        {...{ entry, cwd, isFolded, hasFooter }}
        sought={entry.key === sought?.entry ? sought : null}
      />
    );
  });
}

interface EntryProps extends Pick<Row, "isFolded" | "hasFooter"> {
  entry: TranscriptEntry;
  cwd: string | null;
  sought: Sought | null;
}

const Entry = memo(({ entry, cwd, sought, isFolded, hasFooter }: EntryProps) => (
  <div
    className="entry"
    data-turn={entry.turn}
    data-entry={entry.key}
    data-sought={sought ? true : undefined}
    data-hidden={entry.hidden || undefined}
    data-working={isFolded || undefined}
  >
    {!hasFooter && <MessageMenu entry={entry} />}
    {entry.hidden && <HiddenMark />}
    <Revealed value={sought}>
      <EntryView entry={entry} cwd={cwd} />
    </Revealed>
    {hasFooter && <MessageFooter entry={entry} />}
  </div>
));

function HiddenMark() {
  const { t } = useTranslation();
  return (
    <p className="aside hidden-mark">
      <EyeOff />
      {t("transcript.hidden")}
    </p>
  );
}
