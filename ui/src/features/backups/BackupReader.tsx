import { useQuery } from "@tanstack/react-query";
import { ArrowLeft, Inbox, MessageSquare } from "lucide-react";
import { useEffect, useMemo, useState } from "react";
import { useTranslation } from "react-i18next";
import type { BackupFile } from "@/api/generated/BackupFile";
import type { BackupSession } from "@/api/generated/BackupSession";
import { call } from "@/api/shell";
import { Badge } from "@/components/Badge";
import { Button } from "@/components/Button";
import { RecordList, Screen } from "@/components/Screen";
import { Empty, Failed, Loading } from "@/components/States";
import { whyReadOnly } from "@/features/home/readOnly";
import { facts, formatBytes, formatMoment, titleOf } from "@/i18n/format";
import { lastSegment } from "@/lib/paths";
import { PagedExcerpt } from "./PagedExcerpt";
import { contentsQuery } from "./queries";
import { restoreFrom } from "./RestoreDialog";

/** The sessions in one backup, to read without restoring them. */
export function BackupReader({ backup, onClose }: { backup: BackupFile; onClose: () => void }) {
  const { t } = useTranslation();
  const { path, workspace, createdAt } = backup;
  const [chosen, setChosen] = useState<BackupSession>();
  const query = useQuery(contentsQuery([path]));
  const sessions = useMemo(
    () => (query.data?.[0]?.rows ?? []).toSorted((a, b) => Number(a.subagent) - Number(b.subagent)),
    [query.data],
  );
  useEffect(() => () => void call("close_backup", {}), []);
  const actions = (
    <>
      <Button tone="quiet" autoFocus onClick={onClose}>
        <ArrowLeft />
        {t("backups.back")}
      </Button>
      {chosen && (
        <Button blocked={whyReadOnly()} onClick={() => restoreFrom([path], [chosen.id])}>
          {t("restore.session")}
        </Button>
      )}
      <Button blocked={whyReadOnly()} onClick={() => restoreFrom([path])}>
        {t("restore.whole")}
      </Button>
    </>
  );
  return (
    <Screen
      title={facts(workspace?.title ?? t("backups.ungrouped"), formatMoment(createdAt))}
      lead={lastSegment(path)}
      actions={actions}
    >
      {query.isPending && <Loading />}
      {query.isError && <Failed error={query.error} retry={query.refetch} />}
      {query.isSuccess && sessions.length === 0 && (
        <Empty icon={Inbox} title={t("backups.noSessions")} />
      )}
      {sessions.length > 0 && (
        <div className="backup-reader">
          <RecordList items={sessions}>
            {(session) => (
              <button
                type="button"
                aria-current={session === chosen || undefined}
                onClick={() => setChosen(session)}
              >
                <span className="headline">
                  <span className="clip">{titleOf(session)}</span>
                  {session.inStore && <Badge tone="info">{t("sqliteStore.badge")}</Badge>}
                  {session.subagent && <Badge>{t("badge.subagent")}</Badge>}
                </span>
                <small>
                  {facts(t("count.turns", { count: session.turns }), formatBytes(session.bytes))}
                </small>
              </button>
            )}
          </RecordList>
          {chosen ? (
            <PagedExcerpt
              key={chosen.id}
              name={[path, chosen.id]}
              cwd={chosen.cwd}
              read={(number, job) => call("backup_page", { path, id: chosen.id, number, job })}
            />
          ) : (
            <Empty icon={MessageSquare} title={t("backups.pick")} hint={t("backups.pickHint")} />
          )}
        </div>
      )}
    </Screen>
  );
}
