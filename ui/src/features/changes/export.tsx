import type { Selection } from "@/api/generated/Selection";
import { showDialog } from "@/components/Dialog";
import { ExportDialog } from "@/features/export/ExportDialog";

export function exportSessions(selection: Selection) {
  showDialog(<ExportDialog selection={selection} />);
}
