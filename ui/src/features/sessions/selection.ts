export interface Selection {
  ids: ReadonlySet<string>;
  /** Where a range made with Shift starts. */
  anchor: string | null;
  /** The row that the keyboard is on. */
  cursor: string | null;
}

export const NO_SELECTION: Selection = { ids: new Set(), anchor: null, cursor: null };

export function only(id: string): Selection {
  return { ids: new Set([id]), anchor: id, cursor: id };
}

export function toggled(selection: Selection, id: string): Selection {
  const ids = new Set(selection.ids);
  if (!ids.delete(id)) ids.add(id);
  return { ids, anchor: id, cursor: id };
}

/** Selects from the anchor to `id`. An anchor that is out of sight starts afresh. */
export function extended(selection: Selection, id: string, order: string[]): Selection {
  const from = selection.anchor === null ? -1 : order.indexOf(selection.anchor);
  const to = order.indexOf(id);
  if (from < 0 || to < 0) return only(id);
  const ids = new Set(order.slice(Math.min(from, to), Math.max(from, to) + 1));
  return { ids, anchor: selection.anchor, cursor: id };
}

export function everything(selection: Selection, order: string[]): Selection {
  return { ...selection, ids: new Set(order) };
}

/**
 * The row `distance` away from the cursor, stopping at the ends. If the cursor's row is gone, as
 * after a delete, the count starts from the gap that it left at index `vacated`.
 */
export function step(
  { cursor }: Selection,
  distance: number,
  order: string[],
  vacated = 0,
): string | undefined {
  const index = cursor === null ? -1 : order.indexOf(cursor);
  const from = index >= 0 ? index : vacated - Number(distance > 0);
  return order[Math.max(0, Math.min(order.length - 1, from + distance))];
}
