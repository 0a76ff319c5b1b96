import { t } from "i18next";
import { runJob } from "@/api/jobs";
import { call } from "@/api/shell";
import { showDialog } from "@/components/Dialog";
import { showFailure, showToast } from "@/components/toasts";
import { refreshBackups } from "@/features/backups/queries";
import { ProtectedDialog } from "./ProtectedDialog";

/** With no id, in every vault. Returns whether all went well. */
export async function takeSnapshots(id: string | null): Promise<boolean> {
  const reports = await runJob("backup", (job) => call("take_snapshots", { id, job })).finally(
    refreshBackups,
  );
  const failure = reports.flatMap(({ skipped }) => skipped)[0]?.failure;
  if (failure) {
    showFailure(failure);
    return false;
  }
  const isNew = reports.some(({ unchanged }) => !unchanged);
  showToast({ message: t(isNew ? "vault.saved" : "vault.unchanged") });
  return true;
}

export async function checkVault(id: string) {
  const { failures } = await runJob("verify", (job) => call("check_vault", { id, job }));
  void refreshBackups();
  if (failures[0]) return showFailure(failures[0]);
  showToast({ message: t("vault.sound") });
}

export async function protectOnThisComputer() {
  const id = await runJob("backup", (job) => call("create_local_vault", { job }));
  if (await takeSnapshots(id)) showDialog(<ProtectedDialog />);
}
