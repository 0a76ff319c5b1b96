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

/** The order of a list. Only the core knows all of it. */
export interface RowOrder {
  count: number;
  /** -1 if it is not in the list. */
  indexOf: (id: string) => Promise<number>;
  /** With both ends. */
  ids: (first: number, last: number) => Promise<string[]>;
}

/** Selects from the anchor to `id`. An anchor that is out of sight starts afresh. */
export async function extended(
  selection: Selection,
  id: string,
  order: RowOrder,
): Promise<Selection> {
  const from = selection.anchor === null ? -1 : await order.indexOf(selection.anchor);
  const to = await order.indexOf(id);
  if (from < 0 || to < 0) return only(id);
  const ids = new Set(await order.ids(Math.min(from, to), Math.max(from, to)));
  return { ids, anchor: selection.anchor, cursor: id };
}

/** Takes the ids as they are now, so that no session that comes later is deleted with them. */
export async function everything(selection: Selection, order: RowOrder): Promise<Selection> {
  return { ...selection, ids: new Set(await order.ids(0, order.count - 1)) };
}

/**
 * The row `distance` away from the cursor, stopping at the ends. If the cursor's row is gone, as
 * after a delete, the count starts from the gap that it left at index `vacated`.
 */
export async function step(
  { cursor }: Selection,
  distance: number,
  order: RowOrder,
  vacated = 0,
): Promise<string | undefined> {
  const index = cursor === null ? -1 : await order.indexOf(cursor);
  const from = index >= 0 ? index : vacated - Number(distance > 0);
  const to = Math.max(0, Math.min(order.count - 1, from + distance));
  return (await order.ids(to, to))[0];
}
