import { useQuery } from "@tanstack/react-query";
import type { ListQuery } from "@/api/generated/ListQuery";
import type { SelectionSummary } from "@/api/generated/SelectionSummary";
import { summaryQuery } from "@/api/list";

/** The sessions that actions are offered for, and what the core says of them. */
export interface Chosen {
  selection: ListQuery;
  /** Until `isCurrent`, that of the selection before, so that no button flickers. */
  summary: SelectionSummary | undefined;
  isCurrent: boolean;
}

export function useChosen(selection: ListQuery): Chosen {
  const { data, isPlaceholderData } = useQuery(summaryQuery(selection));
  return { selection, summary: data, isCurrent: data !== undefined && !isPlaceholderData };
}
