import { t } from "i18next";
import {
  Archive,
  ArchiveRestore,
  AtSign,
  CircleArrowUp,
  Clock,
  Copy,
  ExternalLink,
  Files,
  FileX,
  FolderInput,
  FolderOpen,
  Gauge,
  LifeBuoy,
  type LucideIcon,
  OctagonX,
  Pencil,
  Pin,
  PinOff,
  Shrink,
  StickyNote,
  Tag,
  Trash2,
  Upload,
  Wrench,
} from "lucide-react";
import type { ChangeBlockedReason } from "@/api/generated/ChangeBlockedReason";
import type { ListQuery } from "@/api/generated/ListQuery";
import type { SelectionSummary } from "@/api/generated/SelectionSummary";
import type { Session } from "@/api/generated/Session";
import type { SessionChange } from "@/api/generated/SessionChange";
import { byIds, fetchIds, fetchSessions } from "@/api/list";
import { call } from "@/api/shell";
import { showNotes } from "@/app/view";
import { copyText } from "@/components/clipboard";
import { showDialog } from "@/components/Dialog";
import type { MenuItem } from "@/components/Menu";
import { showToast } from "@/components/toasts";
import { whyReadOnly } from "@/features/home/readOnly";
import { linkOffer } from "@/features/link/install";
import { openInDsh } from "@/features/link/openInDsh";
import { ContextDialog } from "@/features/messages/ContextDialog";
import { TagDialog } from "@/features/tags/TagDialog";
import { showVersions } from "@/features/versions/VersionsDialog";
import { CompactDialog } from "./CompactDialog";
import type { Chosen } from "./chosen";
import { DeleteDialog, deleteSessions, RelatedDialog } from "./DeleteDialog";
import { EraseDialog } from "./EraseDialog";
import { exportSessions } from "./export";
import { MoveDialog } from "./MoveDialog";
import { PlanDialog } from "./PlanDialog";
import { RenameDialog } from "./RenameDialog";
import { showRepair } from "./RepairDialog";
import { perform } from "./run";
import { showUpgrade } from "./UpgradeDialog";

/** Everything that can be done to sessions, for the menus, the buttons and the keyboard alike. */
interface SessionAction {
  icon: LucideIcon;
  run: (ids: string[], first: string) => unknown;
  /** The core says whether this change is offered, and what blocks it. With none, it only reads. */
  change?: SessionChange;
  /** A menu lists it only for one session. */
  single?: boolean;
  /** It opens a dialog first. */
  asks?: boolean;
  danger?: boolean;
  /** Only the palette lists it. It also has a place where it applies. */
  rare?: boolean;
}

/** For a dialog that shows more of its sessions than their ids. */
function withRows(run: (sessions: Session[], first: Session) => unknown) {
  return async (ids: string[]) => {
    const sessions = await fetchSessions(byIds(ids));
    return sessions[0] && run(sessions, sessions[0]);
  };
}

const ACTIONS = {
  "open-in-dsh": {
    icon: ExternalLink,
    single: true,
    run: (_, id) => openInDsh(id),
  },
  repair: {
    icon: Wrench,
    change: "repair",
    asks: true,
    run: withRows((sessions) => showRepair(sessions.filter(({ repairable }) => repairable))),
  },
  salvage: {
    icon: LifeBuoy,
    change: "salvage",
    asks: true,
    run: (_, id) =>
      showDialog(
        <PlanDialog
          request={{ action: "salvage", id }}
          title={t("repair.salvageTitle")}
          lead={t("repair.salvageLead")}
          confirmLabel={() => t("action.salvage")}
        />,
      ),
  },
  upgrade: {
    icon: CircleArrowUp,
    change: "upgrade",
    asks: true,
    run: withRows((sessions) =>
      showUpgrade(sessions.filter(({ formatAge }) => formatAge === "old")),
    ),
  },
  compact: {
    icon: Shrink,
    change: "compact",
    asks: true,
    run: withRows((sessions) => showDialog(<CompactDialog sessions={sessions} />)),
  },
  export: {
    icon: Upload,
    asks: true,
    run: (ids) => exportSessions({ kind: "sessions", ids }),
  },
  move: {
    icon: FolderInput,
    change: "move",
    asks: true,
    run: withRows((sessions) => showDialog(<MoveDialog sessions={sessions} />)),
  },
  rename: {
    icon: Pencil,
    change: "rename",
    asks: true,
    run: withRows((_, session) => showDialog(<RenameDialog session={session} />)),
  },
  tag: {
    icon: Tag,
    change: "tag",
    asks: true,
    run: withRows((sessions) => showDialog(<TagDialog sessions={sessions} />)),
  },
  pin: {
    icon: Pin,
    change: "pin",
    run: (ids) => perform({ action: "pin", ids }),
  },
  unpin: {
    icon: PinOff,
    change: "unpin",
    run: (ids) => perform({ action: "unpin", ids }),
  },
  archive: {
    icon: Archive,
    change: "archive",
    run: (ids) => perform({ action: "archive", ids }),
  },
  unarchive: {
    icon: ArchiveRestore,
    change: "unarchive",
    run: (ids) => perform({ action: "unarchive", ids }),
  },
  "copy-mention": {
    icon: AtSign,
    single: true,
    run: async (_, id) => {
      await call("copy_text", { text: (await call("details", { id })).mention });
      showToast({ message: t("outcome.mentionCopied") });
    },
  },
  "copy-id": {
    icon: Copy,
    run: (ids) => copyText(ids.join("\n")),
  },
  reveal: {
    icon: FolderOpen,
    single: true,
    run: (_, id) => call("reveal_session", { id }),
  },
  delete: {
    icon: Trash2,
    change: "delete",
    run: (ids) => deleteSessions(ids),
  },
  "delete-with-files": {
    icon: FileX,
    change: "delete",
    asks: true,
    rare: true,
    run: (ids) => showDialog(<DeleteDialog ids={ids} />),
  },
  related: {
    icon: Files,
    run: (ids) => {
      const deleteWithFiles = (): unknown => runAction("delete-with-files", byIds(ids));
      showDialog(<RelatedDialog ids={ids} deleteWithFiles={deleteWithFiles} />);
    },
  },
  context: {
    icon: Gauge,
    asks: true,
    single: true,
    run: withRows((_, session) => showDialog(<ContextDialog session={session} />)),
  },
  versions: {
    icon: Clock,
    asks: true,
    single: true,
    run: (_, id) => showVersions(id),
  },
  notes: {
    icon: StickyNote,
    run: (ids) => showNotes({ kind: "sessions", ids }),
  },
  "delete-permanently": {
    icon: OctagonX,
    change: "delete",
    asks: true,
    danger: true,
    rare: true,
    run: (ids) => showDialog(<EraseDialog request={{ action: "delete-permanently", ids }} />),
  },
} satisfies Record<string, SessionAction>;

export type ActionName = keyof typeof ACTIONS;

const MENU: ActionName[][] = [
  ["open-in-dsh"],
  ["repair", "salvage", "upgrade"],
  ["export", "move", "rename", "tag", "pin", "unpin", "archive", "unarchive"],
  ["context", "versions", "notes", "related", "copy-mention", "copy-id", "reveal"],
  ["compact", "delete", "delete-with-files", "delete-permanently"],
];

function obstacleTo(
  name: ActionName,
  summary: SelectionSummary | undefined,
): ChangeBlockedReason | undefined {
  const { change }: SessionAction = ACTIONS[name];
  return change && summary?.blocked[change];
}

/** An action that the link would make possible stays usable, so that it can offer the link. */
export function whyBlocked(
  name: ActionName,
  summary: SelectionSummary | undefined,
): string | undefined {
  const found = obstacleTo(name, summary);
  if (found === "read-only") return whyReadOnly();
  if (found === "in-store") return t("sqliteStore.blocked");
  return found === "held" && linkOffer().length > 0 ? undefined : found && t(`blocked.${found}`);
}

/** Asks the core anew, since what the window shows may be of the selection before. */
export async function runAction(name: ActionName, selection: ListQuery): Promise<void> {
  const { run }: SessionAction = ACTIONS[name];
  const [ids, summary] = await Promise.all([fetchIds(selection), call("summarise", { selection })]);
  const go = () => ids[0] && run(ids, ids[0]);
  const blocked = whyBlocked(name, summary);
  if (blocked) showToast({ message: blocked });
  else if (obstacleTo(name, summary) !== "held") void go();
  else showToast({ message: t("link.held"), hint: t("link.offer"), actions: linkOffer(go) });
}

export function actionMenu(chosen: Chosen, { withRare = false } = {}): MenuItem[][] {
  const { selection, summary, isCurrent } = chosen;
  if (!isCurrent || !summary?.count) return [];
  const item = (name: ActionName): MenuItem[] => {
    const { icon, change, single, asks, danger, rare }: SessionAction = ACTIONS[name];
    if (rare && !withRare) return [];
    if ((single && summary.count > 1) || (change && !summary.offered.includes(change))) return [];
    const label = t(`action.${name}`) + (asks ? "…" : "");
    const blocked = whyBlocked(name, summary);
    return [{ label, icon, danger, blocked, run: () => runAction(name, selection) }];
  };
  return MENU.map((group) => group.flatMap(item));
}
