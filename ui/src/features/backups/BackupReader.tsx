import { useQuery } from "@tanstack/react-query";
import { ArrowLeft, Inbox, MessageSquare } from "lucide-react";
import { useEffect, useMemo, useState } from "react";
import { useTranslation } from "react-i18next";
import type { BackupSession } from "@/api/generated/BackupSession";
import { call } from "@/api/shell";
import { Badge } from "@/components/Badge";
import { Button } from "@/components/Button";
import { Checkbox } from "@/components/Checkbox";
import { RecordList, Screen } from "@/components/Screen";
import { SearchField } from "@/components/SearchField";
import { Empty, Failed, Loading } from "@/components/States";
import { whyReadOnly } from "@/features/home/readOnly";
import { facts, formatBytes, titleOf } from "@/i18n/format";
import { PagedExcerpt } from "./PagedExcerpt";
import { contentsQuery } from "./queries";
import { restoreFrom } from "./RestoreDialog";

/** A ZIP, a snapshot or a whole vault. */
export interface BackupToRead {
  path: string;
  title: string;
  lead: string;
}

/** The sessions in a backup, to read without restoring them. */
export function BackupReader({ backup, onClose }: { backup: BackupToRead; onClose: () => void }) {
  const { t } = useTranslation();
  const { path, title, lead } = backup;
  const [chosen, setChosen] = useState<BackupSession & { path: string }>();
  const [filter, setFilter] = useState("");
  const [onlyGone, setOnlyGone] = useState(false);
  const query = useQuery(contentsQuery([path]));
  const all = useMemo(
    () =>
      (query.data ?? [])
        .flatMap(({ path, rows }) => rows.map((row) => ({ ...row, path })))
        .toSorted((a, b) => Number(a.subagent) - Number(b.subagent)),
    [query.data],
  );
  const sessions = useMemo(
    () =>
      all.filter(
        (it) =>
          !(onlyGone && it.inHome) && titleOf(it).toLowerCase().includes(filter.toLowerCase()),
      ),
    [all, filter, onlyGone],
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
    <Screen title={title} lead={lead} actions={actions}>
      {query.isPending && <Loading />}
      {query.isError && <Failed error={query.error} retry={query.refetch} />}
      {query.isSuccess && all.length === 0 && (
        <Empty icon={Inbox} title={t("backups.noSessions")} />
      )}
      {all.length > 0 && (
        <div className="backup-reader">
          <div className="backup-sessions">
            <SearchField label={t("restore.filter")} value={filter} onChange={setFilter} />
            {all.some(({ inHome }) => !inHome) && (
              <Checkbox label={t("vault.onlyGone")} checked={onlyGone} onChange={setOnlyGone} />
            )}
            <RecordList items={sessions}>
              {(session) => (
                <button
                  type="button"
                  aria-current={session === chosen || undefined}
                  onClick={() => setChosen(session)}
                >
                  <span className="headline">
                    <span className="clip">{titleOf(session)}</span>
                    {!session.inHome && <Badge tone="warn">{t("vault.notInHome")}</Badge>}
                    {session.inStore && <Badge tone="info">{t("sqliteStore.badge")}</Badge>}
                    {session.subagent && <Badge>{t("badge.subagent")}</Badge>}
                  </span>
                  <small>
                    {facts(t("count.turns", { count: session.turns }), formatBytes(session.bytes))}
                  </small>
                </button>
              )}
            </RecordList>
          </div>
          {chosen ? (
            <PagedExcerpt
              key={chosen.id}
              name={[chosen.path, chosen.id]}
              cwd={chosen.cwd}
              read={(number, job) =>
                call("backup_page", { path: chosen.path, id: chosen.id, number, job })
              }
            />
          ) : (
            <Empty icon={MessageSquare} title={t("backups.pick")} hint={t("backups.pickHint")} />
          )}
        </div>
      )}
    </Screen>
  );
}
