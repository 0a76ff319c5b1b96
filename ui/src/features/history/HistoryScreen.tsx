import { useQuery } from "@tanstack/react-query";
import {
  Archive,
  ArchiveRestore,
  CircleArrowUp,
  Clock,
  Download,
  Eye,
  EyeOff,
  FolderInput,
  GitBranch,
  type LucideIcon,
  OctagonX,
  Pencil,
  Pin,
  PinOff,
  RefreshCw,
  Rewind,
  RotateCcw,
  Shield,
  Shrink,
  StickyNote,
  Tag,
  Trash2,
  Undo2,
  Wrench,
} from "lucide-react";
import { useTranslation } from "react-i18next";
import type { Action } from "@/api/generated/Action";
import type { Operation } from "@/api/generated/Operation";
import type { Subject } from "@/api/generated/Subject";
import { historyQuery } from "@/api/queries";
import { showNotes } from "@/app/view";
import { Badge } from "@/components/Badge";
import { Button, IconButton } from "@/components/Button";
import { Dialog, showDialog } from "@/components/Dialog";
import { Notice } from "@/components/Notice";
import { Records, Screen } from "@/components/Screen";
import { Empty } from "@/components/States";
import { describeOperation, describeQueued } from "@/features/changes/describe";
import { BatchList } from "@/features/changes/Remarks";
import { undo } from "@/features/changes/run";
import { whyReadOnly } from "@/features/home/readOnly";
import { PurgeUndoDialog } from "@/features/trash/PurgeUndoDialog";
import { explain } from "@/i18n/explain";
import { facts, formatList, formatMoment, titleOf } from "@/i18n/format";
import { shortPath } from "@/lib/paths";

const ICONS: Record<Action, LucideIcon> = {
  import: Download,
  "restore-backup": Shield,
  "restore-version": Clock,
  "forget-sessions": Trash2,
  delete: Trash2,
  "delete-permanently": OctagonX,
  restore: RotateCcw,
  purge: OctagonX,
  move: FolderInput,
  repair: Wrench,
  upgrade: CircleArrowUp,
  compact: Shrink,
  hide: EyeOff,
  unhide: Eye,
  branch: GitBranch,
  rewind: Rewind,
  rename: Pencil,
  archive: Archive,
  unarchive: ArchiveRestore,
  pin: Pin,
  unpin: PinOff,
  tag: Tag,
  untag: Tag,
  "purge-undo-copies": OctagonX,
  "erase-from-backups": OctagonX,
  "erase-secrets": OctagonX,
  "put-away-workspace": Archive,
  "restore-workspace": ArchiveRestore,
  "forget-workspace": Archive,
  "rename-workspace": Pencil,
  sync: RefreshCw,
  regroup: FolderInput,
  clean: Trash2,
  "recover-attachments": Shield,
  "keep-notes": StickyNote,
  "edit-note": StickyNote,
  "drop-notes": StickyNote,
  undo: Undo2,
};

/** More titles than fit on a line. */
const MOST_TITLES = 20;

export function HistoryScreen() {
  const { t } = useTranslation();
  const query = useQuery(historyQuery);
  const purge = query.data?.[0] && (
    <Button blocked={whyReadOnly()} onClick={() => showDialog(<PurgeUndoDialog />)}>
      {t("action.purge-undo-copies")}…
    </Button>
  );
  return (
    <Screen title={t("history.title")} lead={t("history.lead")} actions={purge}>
      <Records
        query={query}
        empty={<Empty icon={Clock} title={t("history.empty")} hint={t("history.emptyHint")} />}
      >
        {(operation) => <HistoryRow operation={operation} />}
      </Records>
    </Screen>
  );
}

function HistoryRow({ operation }: { operation: Operation }) {
  const { t } = useTranslation();
  const { id, action, time, sessions, target, state, waits, partlyUndone, conflict, noUndo } =
    operation;
  const Icon = ICONS[action];
  const pending = state === "pending";
  const problem = conflict && explain(conflict);
  return (
    <div className="record">
      <Icon />
      <div>
        <div className="headline">
          <span className="clip">
            {waits === "everything" ? describeQueued(operation) : describeOperation(operation)}
          </span>
          {state !== "done" && (
            <Badge tone={pending ? "info" : "plain"}>{t(`history.state.${state}`)}</Badge>
          )}
          {partlyUndone && <Badge>{t("history.partlyUndone")}</Badge>}
        </div>
        <small className="clip">
          {facts(
            formatMoment(time),
            waits === "registry" && t("waits.registry"),
            (sessions.length === 1 && sessions[0]?.origin) ||
              (target && !action.endsWith("-workspace") && shortPath(target)),
            sessions.length > 1 && formatList(sessions.slice(0, MOST_TITLES).map(titleOf)),
          )}
        </small>
        {sessions.length > 1 && sessions.some(({ origin }) => origin) && (
          <Origins sessions={sessions} />
        )}
        {problem && (
          <Notice tone="warn">
            {problem.message} {problem.hint}
          </Notice>
        )}
      </div>
      {action === "import" && state === "done" && sessions.length > 0 && (
        <IconButton
          icon={StickyNote}
          tone="quiet"
          label={t("notes.title")}
          onClick={() => showNotes({ kind: "sessions", ids: sessions.map(({ id }) => id) })}
        />
      )}
      {noUndo ? (
        state === "done" && <small>{t(`history.noUndo.${noUndo}`)}</small>
      ) : (
        <Button blocked={whyReadOnly()} onClick={() => undo(id)}>
          {t(waits === "everything" ? "history.cancel" : "common.undo")}
        </Button>
      )}
    </div>
  );
}

function Origins({ sessions }: { sessions: Subject[] }) {
  const { t } = useTranslation();
  const show = () =>
    showDialog(
      <Dialog title={t("import.origins")} size="wide">
        <BatchList items={sessions}>
          {(session) => (
            <li key={session.id} className="selectable">
              <Download />
              <div>
                {titleOf(session)}
                <small>{session.origin}</small>
              </div>
            </li>
          )}
        </BatchList>
      </Dialog>,
    );
  return (
    <div>
      <Button tone="link" onClick={show}>
        {t("import.origins")}
      </Button>
    </div>
  );
}
