import { useMemo, useState } from "react";
import type { Session } from "@/api/generated/Session";
import type { ListOptions } from "@/features/sessions/listing";
import { toQuery, useFilters } from "./filters";
import { useFound } from "./queries";
import { type Row, resultRows } from "./results";

const FIRST_LIMIT = 100;

/** The rows of the list: `listed` as it is, unless there is a search. */
export function useResults(listed: Session[], all: Session[] | undefined, options: ListOptions) {
  const { filter, scope } = options;
  const filters = useFilters();
  const query = useMemo(() => toQuery(filter, filters, scope), [filter, filters, scope]);
  const [raised, setRaised] = useState({ query, limit: FIRST_LIMIT });
  const limit = raised.query === query ? raised.limit : FIRST_LIMIT;
  const found = useFound({ ...query, limit });
  const isSearch = filter.trim() !== "";
  const hits = found.data?.hits;
  const rows = useMemo(
    (): Row[] =>
      isSearch
        ? resultRows(hits ?? [], listed, all ?? [], query)
        : listed.map((session) => ({ id: session.id, session })),
    [isSearch, hits, listed, all, query],
  );
  return { isSearch, query, found, rows, showMore: () => setRaised({ query, limit: limit * 4 }) };
}
