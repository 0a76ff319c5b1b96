import { create } from "zustand";
import type { ListQuery } from "@/api/generated/ListQuery";
import type { Session } from "@/api/generated/Session";
import { fetchSessions } from "@/api/list";
import { moveSessions } from "@/features/changes/MoveDialog";
import { whyReadOnly } from "@/features/home/readOnly";

interface Drag {
  sessions: Session[];
  x: number;
  y: number;
  /** The folder of the workspace under the pointer. */
  target: string | undefined;
}

export const useDrag = create<Drag | null>(() => null);

/** A press that strays less than this many pixels is a click. */
const SLACK = 6;

/**
 * Follows a press on a row, which may become a drag onto a workspace. This uses pointer events
 * because taking files from the desktop switches HTML drag and drop off on Windows.
 */
export function followPress(press: { clientX: number; clientY: number }, selection: ListQuery) {
  if (whyReadOnly()) return;
  const listening = new AbortController();
  const options = { signal: listening.signal, capture: true };
  const stop = () => {
    listening.abort();
    useDrag.setState(null, true);
  };
  let fetched: Promise<Session[]> | undefined;
  const follow = async ({ clientX: x, clientY: y }: PointerEvent) => {
    if (!fetched && Math.hypot(x - press.clientX, y - press.clientY) < SLACK) return;
    fetched ??= fetchSessions(selection);
    const sessions = await fetched;
    if (listening.signal.aborted) return;
    const entry = document.elementFromPoint(x, y)?.closest<HTMLElement>("[data-drop-folder]");
    const folder = entry?.dataset.dropFolder;
    const target = sessions.some(({ workspace }) => workspace !== folder) ? folder : undefined;
    useDrag.setState({ sessions, x, y, target }, true);
  };
  const drop = async () => {
    // The moves before it are waiting for the same rows.
    await fetched?.catch(stop);
    const drag = useDrag.getState();
    stop();
    if (drag?.target) await moveSessions(drag.sessions, drag.target);
  };
  window.addEventListener("pointermove", follow, options);
  window.addEventListener("pointerup", drop, options);
  window.addEventListener("pointercancel", stop, options);
  window.addEventListener("keydown", ({ key }) => key === "Escape" && stop(), options);
}
