import type { ShellEvent } from "@/api/generated/ShellEvent";
import { recordProgress } from "@/api/jobs";
import { applyUpdate } from "@/api/updates";
import { showDialog } from "@/components/Dialog";
import { useFilesHover } from "@/features/import/DropHint";
import { importFiles } from "@/features/import/ImportDialog";
import { QuitDialog } from "./QuitDialog";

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
    case "quit-with-pending":
      return showDialog(<QuitDialog count={event.count} />);
  }
}
