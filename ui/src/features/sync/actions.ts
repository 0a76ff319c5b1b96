import { t } from "i18next";
import type { ManyDeletes } from "@/api/generated/ManyDeletes";
import type { SyncChange } from "@/api/generated/SyncChange";
import type { SyncReport } from "@/api/generated/SyncReport";
import { runJob } from "@/api/jobs";
import { queryClient } from "@/api/queries";
import { call } from "@/api/shell";
import { refreshHome } from "@/api/updates";
import { showScreen } from "@/app/view";
import { showFailure, showToast } from "@/components/toasts";
import { refreshBackups } from "@/features/backups/queries";
import { principals } from "@/features/changes/describe";
import { report } from "@/features/changes/report";
import { undo } from "@/features/changes/run";
import { facts } from "@/i18n/format";
import { refreshSync, syncQuery } from "./queries";

export async function changeSync(change: SyncChange) {
  queryClient.setQueryData(syncQuery.queryKey, await call("change_sync", { change }));
}

export async function syncNow(deletes: ManyDeletes = "ask") {
  try {
    const synced = await runJob("sync", (job) => call("sync", { deletes, job }));
    if (announce(synced)) return;
    if (synced.skipped[0]) return showFailure(synced.skipped[0].failure);
    const count = synced.waiting.length;
    showToast({ message: count > 0 ? t("sync.waiting", { count }) : t("sync.nothingNew") });
  } finally {
    void Promise.all([refreshSync(), refreshHome(), refreshBackups()]);
  }
}

/** New turns arrive all day, so only a conflict or what takes something away is announced. */
export function noteSync(synced: SyncReport) {
  const { conflicts, trashed, erasedSecrets, notes } = synced;
  const hasCutTurns = notes.some(({ code }) => code === "fewer-turns-arrived");
  if (hasCutTurns || conflicts.length + trashed.length + erasedSecrets > 0) announce(synced);
  return refreshSync();
}

/** False if nothing has come. */
function announce(synced: SyncReport): boolean {
  const { conflicts, erasedSecrets, operations } = synced;
  const operation = operations.at(-1)?.id;
  if (operation === undefined && erasedSecrets === 0) return false;
  const [received, trashed] = [principals(synced.received), principals(synced.trashed)];
  const show = { label: t("sync.show"), run: () => showScreen("sync") };
  report(
    {
      message: t("done.sync"),
      operation,
      hint: facts(
        received.length > 0 && t("sync.received", { count: received.length }),
        trashed.length > 0 && t("sync.wentToTrash", { count: trashed.length }),
        conflicts.length > 0 && t("sync.conflicts", { count: conflicts.length }),
        erasedSecrets > 0 && t("sync.erased", { count: erasedSecrets }),
      ),
      actions: [
        ...(conflicts.length > 0 ? [show] : []),
        ...(operation === undefined
          ? []
          : [{ label: t("common.undo"), run: () => undo(operation) }]),
      ],
    },
    synced,
  );
  return true;
}
