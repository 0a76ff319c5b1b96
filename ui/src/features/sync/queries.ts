import { queryOptions } from "@tanstack/react-query";
import { HOME, queryClient } from "@/api/queries";
import { call } from "@/api/shell";

/** The command can sync too, and nothing tells the window of that. */
export const syncQuery = queryOptions({
  queryKey: [...HOME, "sync"],
  queryFn: () => call("sync_status", {}),
  staleTime: 30_000,
  refetchInterval: 30_000,
});

export function refreshSync() {
  return queryClient.invalidateQueries({ queryKey: syncQuery.queryKey });
}
