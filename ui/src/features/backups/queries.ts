import { queryOptions } from "@tanstack/react-query";
import { runJob } from "@/api/jobs";
import { HOME, LIVE, queryClient } from "@/api/queries";
import { call } from "@/api/shell";

const BACKUPS = [...HOME, "backups"] as const;

/** Nothing watches the backup folder or the clock, so these two are fetched again now and then. */
export const statusQuery = queryOptions({
  queryKey: [...BACKUPS, "status"],
  queryFn: () => call("backup_status", {}),
  staleTime: 0,
  refetchInterval: 30_000,
});

export const backupsQuery = queryOptions({
  queryKey: [...BACKUPS, "list"],
  queryFn: () => runJob("scan", (job) => call("backups", { job })),
  staleTime: 0,
  refetchInterval: 60_000,
});

export const offersQuery = queryOptions({
  queryKey: [...LIVE, "backup-offers"],
  queryFn: () => runJob("scan", (job) => call("backup_offers", { job })),
  staleTime: 0,
});

export const traySettingsQuery = queryOptions({
  queryKey: ["tray_settings"],
  queryFn: () => call("tray_settings", {}),
  staleTime: 0,
});

export function contentsQuery(paths: string[]) {
  const read = (path: string) => runJob("scan", (job) => call("backup_contents", { path, job }));
  return queryOptions({
    queryKey: [...BACKUPS, "contents", paths],
    queryFn: async () => (await Promise.all(paths.map(read))).flat(),
    gcTime: 0,
  });
}

export function refreshBackups() {
  return queryClient.invalidateQueries({ queryKey: BACKUPS });
}
