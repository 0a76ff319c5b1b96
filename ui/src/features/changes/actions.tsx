import { t } from "i18next";
import {
  Archive,
  ArchiveRestore,
  AtSign,
  CircleArrowUp,
  Clock,
  Copy,
  Files,
  FileX,
  FolderInput,
  FolderOpen,
  LifeBuoy,
  type LucideIcon,
  OctagonX,
  Pencil,
  Pin,
  PinOff,
  Shrink,
  StickyNote,
  Trash2,
  Upload,
  Wrench,
} from "lucide-react";
import type { Session } from "@/api/generated/Session";
import { call } from "@/api/shell";
import { showNotes } from "@/app/view";
import { showDialog } from "@/components/Dialog";
import type { MenuItem } from "@/components/Menu";
import { showToast } from "@/components/toasts";
import { whyHomeBlocks } from "@/features/home/blocked";
import { linkOffer } from "@/features/link/install";
import { showVersions } from "@/features/versions/VersionsDialog";
import { type Obstacle, obstacle } from "./availability";
import { CompactDialog } from "./CompactDialog";
import { DeleteDialog, deleteSessions, RelatedDialog } from "./DeleteDialog";
import { EraseDialog } from "./EraseDialog";
import { exportSessions } from "./export";
import { MoveDialog } from "./MoveDialog";
import { PlanDialog } from "./PlanDialog";
import { RenameDialog } from "./RenameDialog";
import { showRepair } from "./RepairDialog";
import { perform } from "./run";
import { isOld, showUpgrade } from "./UpgradeDialog";

/** Everything that can be done to sessions, for the menus, the buttons and the keyboard alike. */
interface SessionAction {
  icon: LucideIcon;
  run: (sessions: Session[], first: Session) => unknown;
  /** Whether a menu lists it. The default is always. */
  offered?: (sessions: Session[]) => boolean;
  obstacles?: Obstacle[];
  /** It opens a dialog first. */
  asks?: boolean;
  danger?: boolean;
}

const idsOf = (sessions: Session[]) => sessions.map(({ id }) => id);
const single = (sessions: Session[]) => sessions.length === 1;

const ACTIONS = {
  repair: {
    icon: Wrench,
    asks: true,
    offered: (sessions) => sessions.some(({ repairable }) => repairable),
    obstacles: ["held", "busy"],
    run: (sessions) => showRepair(sessions.filter(({ repairable }) => repairable)),
  },
  salvage: {
    icon: LifeBuoy,
    asks: true,
    offered: single,
    obstacles: ["held", "busy", "subagent", "newer"],
    run: (_, { id }) =>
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
    asks: true,
    offered: (sessions) => sessions.some(isOld),
    obstacles: ["held", "busy"],
    run: (sessions) => showUpgrade(sessions.filter(isOld)),
  },
  compact: {
    icon: Shrink,
    asks: true,
    obstacles: ["held", "busy", "newer", "damaged"],
    run: (sessions) => showDialog(<CompactDialog sessions={sessions} />),
  },
  export: {
    icon: Upload,
    asks: true,
    run: (sessions) => exportSessions({ kind: "sessions", ids: idsOf(sessions) }),
  },
  move: {
    icon: FolderInput,
    asks: true,
    obstacles: ["busy", "subagent", "newer", "damaged"],
    run: (sessions) => showDialog(<MoveDialog sessions={sessions} />),
  },
  rename: {
    icon: Pencil,
    asks: true,
    offered: single,
    obstacles: ["held", "busy", "newer", "damaged"],
    run: (_, session) => showDialog(<RenameDialog session={session} />),
  },
  pin: {
    icon: Pin,
    offered: (sessions) => sessions.some(({ pinned }) => !pinned),
    obstacles: ["subagent", "archived"],
    run: (sessions) => perform({ action: "pin", ids: idsOf(sessions) }),
  },
  unpin: {
    icon: PinOff,
    offered: (sessions) => sessions.some(({ pinned }) => pinned),
    run: (sessions) => perform({ action: "unpin", ids: idsOf(sessions) }),
  },
  archive: {
    icon: Archive,
    offered: (sessions) => sessions.some(({ archived }) => !archived),
    obstacles: ["busy", "subagent"],
    run: (sessions) => perform({ action: "archive", ids: idsOf(sessions) }),
  },
  unarchive: {
    icon: ArchiveRestore,
    offered: (sessions) => sessions.some(({ archived }) => archived),
    run: (sessions) => perform({ action: "unarchive", ids: idsOf(sessions) }),
  },
  "copy-mention": {
    icon: AtSign,
    offered: single,
    run: async (_, { id }) => {
      await call("copy_text", { text: (await call("details", { id })).mention });
      showToast({ message: t("outcome.mentionCopied") });
    },
  },
  "copy-id": {
    icon: Copy,
    run: async (sessions) => {
      await call("copy_text", { text: idsOf(sessions).join("\n") });
      showToast({ message: t("common.copied") });
    },
  },
  reveal: {
    icon: FolderOpen,
    offered: single,
    run: (_, { id }) => call("reveal_session", { id }),
  },
  delete: {
    icon: Trash2,
    obstacles: ["held", "busy"],
    run: (sessions) => deleteSessions(idsOf(sessions)),
  },
  "delete-with-files": {
    icon: FileX,
    asks: true,
    obstacles: ["held", "busy"],
    run: (sessions) => showDialog(<DeleteDialog ids={idsOf(sessions)} />),
  },
  related: {
    icon: Files,
    run: (sessions) => showDialog(<RelatedDialog ids={idsOf(sessions)} />),
  },
  versions: {
    icon: Clock,
    asks: true,
    offered: single,
    run: (_, { id }) => showVersions(id),
  },
  notes: {
    icon: StickyNote,
    run: (sessions) => showNotes({ kind: "sessions", ids: idsOf(sessions) }),
  },
  "delete-permanently": {
    icon: OctagonX,
    asks: true,
    danger: true,
    obstacles: ["held", "busy"],
    run: (sessions) =>
      showDialog(<EraseDialog request={{ action: "delete-permanently", ids: idsOf(sessions) }} />),
  },
} satisfies Record<string, SessionAction>;

export type ActionName = keyof typeof ACTIONS;

const MENU: ActionName[][] = [
  ["repair", "upgrade"],
  ["export", "move", "rename", "pin", "unpin", "archive", "unarchive"],
  ["versions", "notes", "related", "copy-mention", "copy-id", "reveal"],
  ["compact", "salvage", "delete", "delete-with-files", "delete-permanently"],
];

function obstacleTo(name: ActionName, sessions: Session[]): Obstacle | undefined {
  const { obstacles = [] }: SessionAction = ACTIONS[name];
  return obstacle(sessions, obstacles);
}

/** An action that the link would make possible stays usable, so that it can offer the link. */
export function whyBlocked(name: ActionName, sessions: Session[]): string | undefined {
  const byHome = whyHomeBlocks(name, sessions);
  if (byHome) return byHome;
  const found = obstacleTo(name, sessions);
  return found === "held" && linkOffer().length > 0 ? undefined : found && t(`blocked.${found}`);
}

export function runAction(name: ActionName, sessions: Session[]) {
  const { run }: SessionAction = ACTIONS[name];
  const go = () => sessions[0] && run(sessions, sessions[0]);
  const blocked = whyBlocked(name, sessions);
  if (blocked) showToast({ message: blocked });
  else if (obstacleTo(name, sessions) !== "held") go();
  else showToast({ message: t("link.held"), hint: t("link.offer"), actions: linkOffer(go) });
}

export function actionMenu(sessions: Session[]): MenuItem[][] {
  const item = (name: ActionName): MenuItem[] => {
    const { icon, offered, asks, danger }: SessionAction = ACTIONS[name];
    if (offered && !offered(sessions)) return [];
    const label = t(`action.${name}`) + (asks ? "…" : "");
    const blocked = whyBlocked(name, sessions);
    return [{ label, icon, danger, blocked, run: () => runAction(name, sessions) }];
  };
  return MENU.map((group) => group.flatMap(item));
}
