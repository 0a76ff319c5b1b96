import "./backups.css";
import { useQuery } from "@tanstack/react-query";
import { ChevronDown, Ellipsis, FileArchive, FolderOpen, Shield, ShieldCheck } from "lucide-react";
import { useMemo, useState } from "react";
import { useTranslation } from "react-i18next";
import type { BackupFile } from "@/api/generated/BackupFile";
import { useJobs } from "@/api/jobs";
import { call } from "@/api/shell";
import { Badge } from "@/components/Badge";
import { Button, IconButton } from "@/components/Button";
import { showDialog } from "@/components/Dialog";
import { DropdownMenu } from "@/components/Menu";
import { RecordList, Screen } from "@/components/Screen";
import { Empty, Failed, Loading } from "@/components/States";
import { whyReadOnly } from "@/features/home/readOnly";
import { takeSnapshots } from "@/features/vault/actions";
import { restoreFromVault } from "@/features/vault/PlaceDialog";
import { explain } from "@/i18n/explain";
import { facts, formatBytes, formatMoment } from "@/i18n/format";
import { lastSegment, shortPath } from "@/lib/paths";
import { backUp, verify } from "./actions";
import { BackupReader, type BackupToRead } from "./BackupReader";
import { backupsQuery, statusQuery } from "./queries";
import { PreviewDialog } from "./ReportDialog";
import { pickFilesAndRestore, pickFolderAndRestore, restoreFrom } from "./RestoreDialog";
import { backupRows, subjectOf } from "./rows";
import { Status } from "./Status";

export function BackupsScreen() {
  const { t } = useTranslation();
  const [opened, setOpened] = useState<BackupToRead>();
  const query = useQuery(backupsQuery);
  const rows = useMemo(() => backupRows(query.data ?? []), [query.data]);
  const read = ({ path, workspace, createdAt }: BackupFile) =>
    setOpened({
      path,
      title: facts(workspace?.title ?? t("backups.ungrouped"), formatMoment(createdAt)),
      lead: lastSegment(path),
    });
  if (opened) return <BackupReader backup={opened} onClose={() => setOpened(undefined)} />;
  return (
    <Screen
      title={t("backups.title")}
      lead={t("backups.lead")}
      actions={<Actions hasBackups={rows.length > 0} />}
    >
      <Status onRead={setOpened} />
      {query.isPending && <Loading />}
      {query.isError && <Failed error={query.error} retry={query.refetch} />}
      {query.isSuccess && rows.length === 0 && (
        <Empty icon={Shield} title={t("backups.empty")} hint={t("backups.emptyHint")} />
      )}
      {query.isSuccess && rows.length > 0 && (
        <RecordList items={rows}>
          {(row) =>
            row.kind === "heading" ? (
              <Heading backups={row.backups} />
            ) : (
              <BackupRow backup={row.backup} onOpen={() => read(row.backup)} />
            )
          }
        </RecordList>
      )}
    </Screen>
  );
}

function Actions({ hasBackups }: { hasBackups: boolean }) {
  const { t } = useTranslation();
  const status = useQuery(statusQuery).data;
  const folder = status?.destination.folder ?? "";
  const vaults = status?.vaults.filter(({ protectsHome }) => protectsHome) ?? [];
  const usesZips = vaults.length === 0 || hasBackups || status?.settings.schedule !== "off";

  async function backUpEverywhere() {
    for (const { id } of vaults) await takeSnapshots(id);
    if (usesZips) await backUp();
  }

  const isBusy = useJobs(({ jobs }) => jobs.some(({ kind }) => kind === "backup"));
  const blocked = hasBackups ? undefined : t("backups.empty");
  const restores = () => [
    [
      {
        label: t("restore.newest"),
        blocked: whyReadOnly() ?? blocked,
        run: () => restoreFrom([folder]),
      },
    ],
    [
      { label: t("restore.fromFile"), blocked: whyReadOnly(), run: pickFilesAndRestore },
      { label: t("restore.fromFolder"), blocked: whyReadOnly(), run: pickFolderAndRestore },
      { label: t("vault.restoreFrom"), blocked: whyReadOnly(), run: restoreFromVault },
    ],
  ];
  const others = () => [
    [
      ...(usesZips ? [] : [{ label: t("vault.zips"), icon: FileArchive, run: backUp }]),
      { label: t("backups.preview"), icon: FileArchive, run: () => showDialog(<PreviewDialog />) },
      { label: t("backups.verifyAll"), icon: ShieldCheck, blocked, run: () => verify(folder) },
      {
        label: t("action.reveal"),
        icon: FolderOpen,
        blocked,
        run: () => call("reveal_export", { path: folder }),
      },
    ],
  ];
  return (
    <>
      <DropdownMenu groups={restores}>
        <Button>
          {t("restore.menu")}
          <ChevronDown />
        </Button>
      </DropdownMenu>
      <Button
        tone="primary"
        blocked={isBusy ? t("working.backup") : undefined}
        onClick={backUpEverywhere}
      >
        {t("backups.now")}
      </Button>
      <DropdownMenu groups={others}>
        <IconButton icon={Ellipsis} label={t("common.more")} />
      </DropdownMenu>
    </>
  );
}

function Heading({ backups }: { backups: [BackupFile, ...BackupFile[]] }) {
  const { t } = useTranslation();
  const [{ workspace, home }] = backups;
  const bytes = backups.reduce((total, { bytes }) => total + bytes, 0);
  return (
    <div className="backups-heading">
      <h3 className="clip">{home === null ? t("backups.unreadable") : subjectOf(backups[0])}</h3>
      <small className="clip" title={home ?? undefined}>
        {workspace && shortPath(workspace.path)}
      </small>
      <small>{facts(t("backups.count", { count: backups.length }), formatBytes(bytes))}</small>
    </div>
  );
}

function BackupRow({ backup, onOpen }: { backup: BackupFile; onOpen: () => void }) {
  const { t } = useTranslation();
  const { path, createdAt, sessions, files, bytes, own, home, verifiedAt, failure } = backup;
  return (
    <div className="record">
      <FileArchive />
      <div>
        <div className="headline">
          <span className="clip" title={lastSegment(path)}>
            {formatMoment(createdAt)}
          </span>
          {failure && <Badge tone="danger">{t("backups.damaged")}</Badge>}
          {verifiedAt !== null && (
            <span title={t("backups.verifiedAt", { when: formatMoment(verifiedAt) })}>
              <Badge tone="ok">{t("backups.verified")}</Badge>
            </span>
          )}
          {!own && home !== null && <Badge>{t("backups.foreign")}</Badge>}
        </div>
        <small className={failure ? "selectable" : "clip"}>
          {failure
            ? explain(failure).message
            : facts(
                t("count.sessions", { count: sessions }),
                files > 0 && t("files.count", { count: files }),
                formatBytes(bytes),
              )}
        </small>
      </div>
      <Button tone="quiet" onClick={() => verify(path)}>
        {t("backups.verify")}
      </Button>
      {home !== null && (
        <>
          <Button
            blocked={backup.sqliteStore ? t("sqliteStore.wholeOnly") : undefined}
            onClick={onOpen}
          >
            {t("backups.browse")}
          </Button>
          <Button blocked={whyReadOnly()} onClick={() => restoreFrom([path])}>
            {t("restore.one")}
          </Button>
        </>
      )}
    </div>
  );
}
