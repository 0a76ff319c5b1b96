import { useQuery } from "@tanstack/react-query";
import { FileArchive } from "lucide-react";
import { useTranslation } from "react-i18next";
import type { BackupReport } from "@/api/generated/BackupReport";
import { runJob } from "@/api/jobs";
import { HOME } from "@/api/queries";
import { call } from "@/api/shell";
import { Badge } from "@/components/Badge";
import { Dialog } from "@/components/Dialog";
import { Notice } from "@/components/Notice";
import { Failed, Loading } from "@/components/States";
import { FileSummary } from "@/features/changes/FileLists";
import { BatchList, Remarks } from "@/features/changes/Remarks";
import { facts, formatBytes } from "@/i18n/format";
import { shortPath } from "@/lib/paths";
import { subjectOf } from "./rows";

export function ReportDialog({ title, report }: { title: string; report: BackupReport }) {
  return (
    <Dialog title={title} lead={shortPath(report.folder)} size="wide">
      <Report report={report} />
    </Dialog>
  );
}

export function PreviewDialog() {
  const { t } = useTranslation();
  const query = useQuery({
    queryKey: [...HOME, "backup-preview"],
    queryFn: ({ signal }) => runJob("preview", (job) => call("preview_backup", { job }), signal),
    gcTime: 0,
  });
  return (
    <Dialog title={t("backups.previewTitle")} size="wide">
      {query.isPending && <Loading job="preview" />}
      {query.isError && <Failed error={query.error} retry={query.refetch} />}
      {query.isSuccess && <Report report={query.data} />}
    </Dialog>
  );
}

function Report({ report: { archives, skipped, removed, spared } }: { report: BackupReport }) {
  const { t } = useTranslation();
  if (archives.length + skipped.length === 0) return <Notice>{t("list.empty.all")}</Notice>;
  return (
    <>
      <Remarks skipped={skipped} notes={[]} />
      {removed.length > 0 && <Notice>{t("backups.removed", { count: removed.length })}</Notice>}
      {spared.length > 0 && <Notice>{t("backups.spared", { count: spared.length })}</Notice>}
      <BatchList items={archives}>
        {({ path, workspace, sqliteStore, sessions, bytes, unchanged, files }) => (
          <li key={path}>
            <FileArchive />
            <div>
              <div className="headline">
                <span className="clip">{subjectOf({ workspace, sqliteStore })}</span>
                {unchanged && <Badge>{t("backups.unchanged")}</Badge>}
                <small>{facts(t("count.sessions", { count: sessions }), formatBytes(bytes))}</small>
              </div>
              {files && <FileSummary files={files} />}
            </div>
          </li>
        )}
      </BatchList>
    </>
  );
}
