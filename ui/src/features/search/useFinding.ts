import { useQuery } from "@tanstack/react-query";
import { useMemo } from "react";
import type { Sought } from "@/features/transcript/sought";
import { inTranscript, patternOf, placeAt, positionOf, totalOf, useFind } from "./find";
import { matchesQuery } from "./queries";

export type Finding = NonNullable<ReturnType<typeof useFinding>>;

/** The state of the search within one session; null while there is none. */
export function useFinding(address: string, revision: string) {
  const find = useFind(({ find }) => (find?.address === address ? find : null));
  const enabled = Boolean(find?.query.text.trim());
  const query = useQuery({
    ...matchesQuery(address, revision, find?.query ?? inTranscript("")),
    enabled,
  });
  const data = enabled ? query.data : undefined;
  const matches = data?.entries ?? [];
  const [terms, request] = [data?.terms, find?.place];
  const position = positionOf(matches, request ?? null);
  const { entry, page, nth = 0 } = placeAt(matches, position) ?? {};
  // It stays the same while a live session grows, so that the reader is not pulled back to it.
  // biome-ignore lint/correctness/useExhaustiveDependencies: asking for the same place again goes there again
  const sought = useMemo((): Sought | null => {
    const pattern = patternOf(terms ?? []);
    return pattern && entry && page !== undefined ? { pattern, entry, page, nth } : null;
  }, [terms, entry, page, nth, request]);
  return find && { ...find, status: query, matches, position, total: totalOf(matches), sought };
}
