import { FolderInput } from "lucide-react";
import { nameSessions } from "@/i18n/format";
import { useDrag } from "./drag";

export function DragLabel() {
  const drag = useDrag();
  if (!drag) return null;
  return (
    <div className="drag-label" style={{ left: drag.x + 14, top: drag.y + 12 }}>
      <FolderInput />
      <span className="clip">{nameSessions(drag.sessions)}</span>
    </div>
  );
}
