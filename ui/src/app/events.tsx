import type { ShellEvent } from "@/api/generated/ShellEvent";
import { recordProgress } from "@/api/jobs";
import { queryClient, startupQuery } from "@/api/queries";
import { call } from "@/api/shell";
import { applyUpdate } from "@/api/updates";
import { showDialog } from "@/components/Dialog";
import { showFailure } from "@/components/toasts";
import { AboutDialog } from "@/features/about/AboutDialog";
import { refreshBackups } from "@/features/backups/queries";
import { openHome } from "@/features/home/open";
import { importFiles } from "@/features/import/bring";
import { useFilesHover } from "@/features/import/DropHint";
import { noteSync } from "@/features/sync/actions";
import { runMenuCommand } from "./menu";
import { QuitDialog } from "./QuitDialog";
import { openSession, showScreen } from "./view";

export function handleShellEvent(event: ShellEvent): unknown {
  switch (event.kind) {
    case "home-changed":
      return applyUpdate(event.update);
    case "progress":
      return recordProgress(event.job, event.progress);
    case "files-hover":
      return useFilesHover.setState(true);
    case "files-leave":
      return useFilesHover.setState(false);
    case "files-drop":
      useFilesHover.setState(false);
      return importFiles(event.paths);
    case "place-waiting":
      return showWaitingPlace();
    case "backups-changed":
      return refreshBackups();
    case "synced":
      return noteSync(event.report);
  }
}

/** Goes where the shell has asked to, perhaps before this window was there. */
export async function showWaitingPlace() {
  const place = await call("take_show_request", {});
  if (!place) return undefined;
  // What follows needs to know which home is open.
  const startup = await queryClient.ensureQueryData(startupQuery);
  switch (place.kind) {
    case "session":
      return openSession(place.id);
    case "session-of-home":
      if (startup.home?.path !== place.home) await openHome(place.home);
      return openSession(place.id);
    case "backups":
      return showScreen("backups");
    case "failed-backup":
      showScreen("backups");
      return showFailure(place.failure);
    case "quit":
      return showDialog(<QuitDialog count={place.pending} />);
    case "files":
      return importFiles(place.paths);
    case "menu":
      return runMenuCommand(place.command);
    case "about":
      return showDialog(<AboutDialog version={place.version} log={place.log} />);
  }
}
