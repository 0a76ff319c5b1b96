import { useCallback, useMemo, useState } from "react";
import type { TranscriptEntry } from "@/api/generated/TranscriptEntry";
import { type Row, rowsOf } from "./workings";

/** The rows of the pages that are loaded. They are made together, since a turn can span pages. */
export function useLoadedPages() {
  const [pages, setPages] = useState(new Map<number, TranscriptEntry[]>());
  /** Without `entries`, the page has left the document. */
  const setPage = useCallback((number: number, entries?: TranscriptEntry[]) => {
    setPages((before) => {
      const after = new Map(before);
      if (entries) after.set(number, entries);
      else after.delete(number);
      return after;
    });
  }, []);
  return { setPage, ...useMemo(() => rowsOfPages(pages), [pages]) };
}

export function rowsOfPages(pages: Map<number, TranscriptEntry[]>) {
  const inOrder = [...pages].sort(([a], [b]) => a - b);
  const pageOf = new Map<TranscriptEntry, number>();
  for (const [number, entries] of inOrder) {
    for (const entry of entries) pageOf.set(entry, number);
  }
  const rows = rowsOf(inOrder.flatMap(([, entries]) => entries));
  const rowsByPage = new Map(inOrder.map(([number]): [number, Row[]] => [number, []]));
  for (const row of rows) rowsByPage.get(pageOf.get(row.entry) ?? -1)?.push(row);
  return { rows, rowsByPage };
}
