import type { Hit } from "@/api/generated/Hit";
import type { SearchQuery } from "@/api/generated/SearchQuery";
import type { Session } from "@/api/generated/Session";

/** A row of the list. A hit in the trash has no session; a match by folder or id has no hit. */
export type Row =
  { id: string; session: Session; hit?: Hit } | { id: string; session?: undefined; hit: Hit };

/** The hits, then those of `named` that the query's filters let through. */
export function resultRows(
  hits: Hit[],
  named: Session[],
  all: Session[],
  { kinds, since, before, archived, trash }: SearchQuery,
): Row[] {
  const sessions = new Map(all.map((session) => [session.id, session]));
  const rows = hits.flatMap((hit): Row[] => {
    const session = sessions.get(hit.address);
    if (session) return [{ id: hit.address, session, hit }];
    return hit.trashEntry === null ? [] : [{ id: hit.address, hit }];
  });
  if (kinds.length > 0 || since !== null || before !== null || trash === "only") return rows;
  const listed = new Set(rows.map(({ id }) => id));
  const others = named
    .filter(({ id }) => !listed.has(id))
    .filter((session) => archived !== (session.archived ? "without" : "only"));
  return [...rows, ...others.map((session) => ({ id: session.id, session }))];
}
