export type Pane = "sidebar" | "list";

/** In pixels. A pane that the user has not sized follows the window. */
export type Wanted = Partial<Record<Pane, number | undefined>>;

interface Width {
  now: number;
  min: number;
  max: number;
}

const SIDEBAR = { min: 176, max: 360 };
const LIST = { min: 330, max: 720 };
/** What is kept for the conversation: this share of the window, within these limits. */
const READER = { share: 0.41, min: 360, max: 560 };

/** The widths nearest to those wanted that leave room to read. The list gives way first. */
export function fitPanes(wanted: Wanted, windowWidth: number): Record<Pane, Width> {
  const room = windowWidth - clamp(windowWidth * READER.share, READER.min, READER.max);
  const within = (limits: typeof LIST, free: number, width: unknown, usual: number): Width => {
    const max = clamp(free, limits.min, limits.max);
    const now = clamp(typeof width === "number" ? width : usual, limits.min, max);
    return { now, min: limits.min, max };
  };
  const usualSidebar = clamp(windowWidth * 0.17, 196, 228);
  const sidebar = within(SIDEBAR, room - LIST.min, wanted.sidebar, usualSidebar);
  const list = within(LIST, room - sidebar.now, wanted.list, Math.min(windowWidth * 0.29, 392));
  return { sidebar, list };
}

export function clamp(value: number, min: number, max: number): number {
  return Math.round(Math.max(min, Math.min(value, max)));
}
