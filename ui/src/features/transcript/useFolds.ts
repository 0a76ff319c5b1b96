import { useState } from "react";
import type { Row } from "./workings";

export interface Folds {
  /** The turns whose workings are open. */
  open: ReadonlySet<number>;
  toggle: (turn: number) => void;
}

/** Each new object in `wanted` is a request to open the workings that hold its entry. */
export function useFolds(rows: Row[], wanted: ({ entry: string } | null)[] = []): Folds {
  const [open, setOpen] = useState<ReadonlySet<number>>(new Set());
  const [granted, setGranted] = useState<typeof wanted>([]);
  for (const request of wanted) {
    if (!request || granted.includes(request)) continue;
    const row = rows.find(({ entry, isFolded }) => isFolded && entry.key === request.entry);
    if (!row) continue;
    // During the render, so that the entry is there when the transcript scrolls to it.
    setGranted([...granted.filter((it) => wanted.includes(it)), request]);
    setOpen(new Set(open).add(row.turn));
    break;
  }

  function toggle(turn: number) {
    const next = new Set(open);
    if (!next.delete(turn)) next.add(turn);
    setOpen(next);
  }
  return { open, toggle };
}
