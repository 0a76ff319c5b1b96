import { t } from "i18next";
import {
  Activity,
  Archive,
  ChartColumn,
  Clock,
  Download,
  Folder,
  FolderOpen,
  HardDrive,
  House,
  MessageSquare,
  Pin,
  RefreshCw,
  Search,
  Settings,
  Shield,
  StickyNote,
  Trash2,
  Undo2,
  Upload,
} from "lucide-react";
import type { Overview } from "@/api/generated/Overview";
import { byIds } from "@/api/list";
import { showOverview, showScope, showScreen, useView } from "@/app/view";
import type { MenuItem } from "@/components/Menu";
import { actionMenu } from "@/features/changes/actions";
import { type Chosen, useChosen } from "@/features/changes/chosen";
import { exportSessions } from "@/features/changes/export";
import { undoLatest } from "@/features/changes/run";
import { chooseHome } from "@/features/home/open";
import { pickAndImport } from "@/features/import/bring";
import { showSettings } from "@/features/settings/SettingsDialog";
import { workspaceQualifier } from "@/features/sidebar/qualifier";
import { facts, nameSelection } from "@/i18n/format";
import { COMMAND_KEY } from "@/lib/keys";
import { startFinding } from "./find";

export interface Command extends MenuItem {
  /** Its shortcut, or what it acts on. */
  aside?: string;
  /** It acts on sessions or on the home, so the user must pick it. Enter alone never runs it. */
  acts?: boolean;
}

/** Finds in the session that is being read. With none, goes to the search box. */
export function findHere() {
  const { screen, selection } = useView.getState();
  if (screen === "sessions" && selection.cursor && document.querySelector(".transcript")) {
    return startFinding(selection.cursor);
  }
  showScreen("sessions");
  focusSoon(".filter-box input");
}

/** Once the screen that has it is drawn. */
export function focusSoon(selector: string) {
  requestAnimationFrame(() => document.querySelector<HTMLElement>(selector)?.focus());
}

export function destinations({ workspaces }: Overview): Command[] {
  return [
    { label: t("overview.title"), icon: House, run: showOverview },
    { label: t("sidebar.all"), icon: MessageSquare, run: () => showScope({ kind: "all" }) },
    { label: t("sidebar.pinned"), icon: Pin, run: () => showScope({ kind: "pinned" }) },
    { label: t("sidebar.archived"), icon: Archive, run: () => showScope({ kind: "archived" }) },
    { label: t("sidebar.import"), icon: Download, run: () => showScreen("import") },
    { label: t("backups.title"), icon: Shield, run: () => showScreen("backups") },
    { label: t("sync.title"), icon: RefreshCw, run: () => showScreen("sync") },
    { label: t("health.title"), icon: Activity, run: () => showScreen("health") },
    { label: t("notes.title"), icon: StickyNote, run: () => showScreen("notes") },
    { label: t("usage.title"), icon: ChartColumn, run: () => showScreen("usage") },
    { label: t("storage.title"), icon: HardDrive, run: () => showScreen("storage") },
    { label: t("workspaces.manage"), icon: Folder, run: () => showScreen("workspaces") },
    { label: t("trash.title"), icon: Trash2, run: () => showScreen("trash") },
    { label: t("history.title"), icon: Clock, run: () => showScreen("history") },
    ...workspaces.map((workspace) => ({
      label: facts(workspace.title, workspaceQualifier(workspace, workspaces)),
      icon: Folder,
      run: () => showScope({ kind: "workspace", path: workspace.path }),
    })),
  ];
}

/** The selected sessions, or else the one being read. */
export function useChosenForCommands(): Chosen {
  const { screen, selection } = useView();
  const ids = selection.ids.size > 0 || !selection.cursor ? [...selection.ids] : [selection.cursor];
  return useChosen(byIds(screen === "sessions" ? ids : []));
}

/** Those for the chosen sessions, and then those for the home. */
export function commands(chosen: Chosen): Command[] {
  const find = { label: t("search.find.label"), icon: Search, run: findHere };
  const key = (letter: string) => `${COMMAND_KEY} ${letter}`;
  const actions = actionMenu(chosen, { withRare: true })
    .flat()
    .map((item) => ({
      ...item,
      aside: chosen.summary && nameSelection(chosen.summary),
      acts: true,
    }));
  return [
    ...(actions.length > 0 ? [{ ...find, aside: key("F") }, ...actions] : []),
    { label: `${t("import.pickTitle")}…`, icon: Download, aside: key("O"), run: pickAndImport },
    { label: t("list.exportAll"), icon: Upload, run: () => exportSessions({ kind: "all" }) },
    { label: t("common.undo"), icon: Undo2, aside: key("Z"), run: undoLatest, acts: true },
    { label: `${t("home.switch")}…`, icon: FolderOpen, run: chooseHome },
    { label: t("settings.title"), icon: Settings, aside: key(","), run: showSettings },
  ];
}
