import { t } from "i18next";
import type { BackupSettings } from "@/api/generated/BackupSettings";
import { runJob } from "@/api/jobs";
import { call } from "@/api/shell";
import { showDialog } from "@/components/Dialog";
import { showFailure, showToast } from "@/components/toasts";
import { refreshBackups } from "./queries";
import { ReportDialog } from "./ReportDialog";

export async function backUp() {
  const report = await runJob("backup", (job) => call("back_up", { job }));
  const unchanged = report.archives.filter(({ unchanged }) => unchanged).length;
  const message = t("backups.done", { count: report.archives.length - unchanged, unchanged });
  const showReport = () => showDialog(<ReportDialog title={message} report={report} />);
  if (report.skipped.length > 0) return showReport();
  showToast({ message, actions: [{ label: t("common.details"), run: showReport }] });
}

/** `path` is one backup, or their folder. */
export async function verify(path: string) {
  const checked = await runJob("verify", (job) => call("verify_backup", { path, job }));
  void refreshBackups();
  const failure = checked.find(({ failure }) => failure)?.failure;
  if (failure) return showFailure(failure);
  const what = t("backups.count", { count: checked.length });
  showToast({ message: t("backups.allGood", { what }) });
}

export async function saveSettings(settings: BackupSettings) {
  await call("set_backup_settings", { settings });
  await refreshBackups();
}
