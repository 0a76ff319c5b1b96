import type { ComponentType } from "react";
import type { HomeFolder } from "@/api/generated/HomeFolder";
import { Boundary } from "@/components/Boundary";
import { BackupsScreen } from "@/features/backups/BackupsScreen";
import { undoLatest } from "@/features/changes/run";
import { HealthScreen } from "@/features/health/HealthScreen";
import { HistoryScreen } from "@/features/history/HistoryScreen";
import { pickAndImport } from "@/features/import/bring";
import { ImportScreen } from "@/features/import/ImportScreen";
import { NotesScreen } from "@/features/notes/NotesScreen";
import { Reader } from "@/features/reader/Reader";
import { SearchHost } from "@/features/search/SearchHost";
import { SessionPane } from "@/features/sessions/SessionPane";
import { showSettings } from "@/features/settings/SettingsDialog";
import { Sidebar } from "@/features/sidebar/Sidebar";
import { StorageScreen } from "@/features/storage/StorageScreen";
import { SyncScreen } from "@/features/sync/SyncScreen";
import { TrashScreen } from "@/features/trash/TrashScreen";
import { UsageScreen } from "@/features/usage/UsageScreen";
import { WorkspacesScreen } from "@/features/workspaces/WorkspacesScreen";
import { useShortcut } from "@/lib/useShortcut";
import { type ScreenName, useView } from "./view";

const SCREENS: Record<ScreenName, ComponentType> = {
  sessions: () => (
    <>
      <SessionPane />
      <Reader />
    </>
  ),
  import: ImportScreen,
  workspaces: WorkspacesScreen,
  notes: NotesScreen,
  storage: StorageScreen,
  usage: UsageScreen,
  backups: BackupsScreen,
  sync: SyncScreen,
  health: HealthScreen,
  trash: TrashScreen,
  history: HistoryScreen,
};

export function HomeWindow({ home }: { home: HomeFolder }) {
  const screen = useView((view) => view.screen);
  useShortcut("o", pickAndImport);
  useShortcut(",", showSettings);
  useShortcut("z", undoLatest);
  const Current = SCREENS[screen];
  return (
    <>
      <Sidebar home={home} />
      <Boundary key={screen}>
        <Current />
      </Boundary>
      <SearchHost />
    </>
  );
}
