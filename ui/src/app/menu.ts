import { t } from "i18next";
import type { MenuCommand } from "@/api/generated/MenuCommand";
import { queryClient, startupQuery } from "@/api/queries";
import { showToast } from "@/components/toasts";
import { exportSessions } from "@/features/changes/export";
import { undoLatest } from "@/features/changes/run";
import { chooseHome } from "@/features/home/open";
import { pickAndImport } from "@/features/import/bring";
import { findHere } from "@/features/search/commands";
import { showPalette } from "@/features/search/Palette";
import { showSettings } from "@/features/settings/SettingsDialog";
import { isModalOpen } from "@/lib/useShortcut";

const COMMANDS: Record<MenuCommand, () => unknown> = {
  import: pickAndImport,
  "export-all": inHome(() => exportSessions({ kind: "all" })),
  "switch-home": chooseHome,
  settings: showSettings,
  undo: inHome(undoLatest),
  find: inHome(findHere),
  palette: inHome(showPalette),
};

/** Does what was chosen in the native menu bar. Like a shortcut, it gives way to a dialog. */
export function runMenuCommand(command: MenuCommand): unknown {
  return isModalOpen() || COMMANDS[command]();
}

function inHome(run: () => unknown) {
  return () => {
    const isOpen = queryClient.getQueryData(startupQuery.queryKey)?.home;
    return isOpen ? run() : showToast({ message: t("import.needsHome") });
  };
}
