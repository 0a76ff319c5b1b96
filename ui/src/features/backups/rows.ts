import { t } from "i18next";
import type { BackupFile } from "@/api/generated/BackupFile";

/** What a backup is of. */
export function subjectOf({
  workspace,
  sqliteStore,
}: Pick<BackupFile, "workspace" | "sqliteStore">) {
  return workspace?.title ?? t(sqliteStore ? "sqliteStore.name" : "backups.ungrouped");
}

export type Row =
  | { kind: "heading"; id: string; backups: [BackupFile, ...BackupFile[]] }
  | { kind: "backup"; id: string; backup: BackupFile };

/** A heading for each workspace of each home, over its backups. Both keep the order they came in. */
export function backupRows(backups: BackupFile[]): Row[] {
  const groups = new Map<string, [BackupFile, ...BackupFile[]]>();
  for (const backup of backups) {
    const key = JSON.stringify([backup.home, backup.workspace?.path, backup.sqliteStore]);
    const group = groups.get(key);
    if (group) group.push(backup);
    else groups.set(key, [backup]);
  }
  return [...groups].flatMap(([id, backups]): Row[] => [
    { kind: "heading", id, backups },
    ...backups.map((backup): Row => ({ kind: "backup", id: backup.path, backup })),
  ]);
}

/** The deepest folder that holds all of `folders`, unless that is a whole disk. */
export function commonFolder(folders: string[]): string | undefined {
  const [first = "", ...others] = folders;
  const ends = [...first.matchAll(/[^\\/:][\\/]/g)].map(({ index }) => index + 1);
  const end = ends.findLast((end) => others.every((it) => it.startsWith(first.slice(0, end + 1))));
  return others.length > 0 && end !== undefined ? first.slice(0, end) : undefined;
}
