import { useInfiniteQuery, useQuery } from "@tanstack/react-query";
import { ArrowLeft, Inbox, MessageSquare, MessageSquareDashed } from "lucide-react";
import { useEffect, useMemo, useState } from "react";
import { useTranslation } from "react-i18next";
import type { BackupFile } from "@/api/generated/BackupFile";
import type { BackupSession } from "@/api/generated/BackupSession";
import { runJob } from "@/api/jobs";
import { HOME } from "@/api/queries";
import { call } from "@/api/shell";
import { Badge } from "@/components/Badge";
import { Button } from "@/components/Button";
import { RecordList, Screen } from "@/components/Screen";
import { Empty, Failed, Loading } from "@/components/States";
import { whyReadOnly } from "@/features/home/readOnly";
import { Excerpt } from "@/features/transcript/Excerpt";
import { facts, formatBytes, formatMoment, titleOf } from "@/i18n/format";
import { lastSegment } from "@/lib/paths";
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
            <Conversation key={chosen.id} path={path} session={chosen} />
          ) : (
            <Empty icon={MessageSquare} title={t("backups.pick")} hint={t("backups.pickHint")} />
          )}
        </div>
      )}
    </Screen>
  );
}

function Conversation({ path, session: { id, cwd } }: { path: string; session: BackupSession }) {
  const { t } = useTranslation();
  const query = useInfiniteQuery({
    queryKey: [...HOME, "backup-pages", path, id],
    queryFn: ({ pageParam: number, signal }) =>
      runJob("preview", (job) => call("backup_page", { path, id, number, job }), signal),
    initialPageParam: 0,
    getNextPageParam: ({ pages }, loaded) => (loaded.length < pages ? loaded.length : undefined),
    gcTime: 0,
  });
  if (query.isError) return <Failed error={query.error} retry={query.refetch} />;
  if (query.isPending) return <Loading />;
  const entries = query.data.pages.flatMap(({ entries }) => entries);
  if (entries.length === 0)
    return <Empty icon={MessageSquareDashed} title={t("transcript.empty")} />;
  return (
    <Excerpt entries={entries} cwd={cwd}>
      {query.hasNextPage && (
        <Button disabled={query.isFetching} onClick={() => query.fetchNextPage()}>
          {t("backups.showMore")}
        </Button>
      )}
    </Excerpt>
  );
}
