import "./backups.css";
import { useQuery } from "@tanstack/react-query";
import { t } from "i18next";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import type { BackupContents } from "@/api/generated/BackupContents";
import type { BackupSession } from "@/api/generated/BackupSession";
import type { RestoreRequest } from "@/api/generated/RestoreRequest";
import { call } from "@/api/shell";
import { Checkbox } from "@/components/Checkbox";
import { showDialog } from "@/components/Dialog";
import { principals } from "@/features/changes/describe";
import { PlanDialog } from "@/features/changes/PlanDialog";
import { ensureHome } from "@/features/home/open";
import { FolderChoice } from "@/features/import/FolderChoice";
import { titleOf } from "@/i18n/format";
import { shortPath } from "@/lib/paths";
import { contentsQuery } from "./queries";
import { commonFolder } from "./rows";

const MOST_SHOWN = 100;

export async function pickFilesAndRestore() {
  await restoreFrom(await call("pick_archives", { title: t("restore.pickFile") }));
}

export async function pickFolderAndRestore() {
  const folder = await call("pick_folder", { title: t("restore.pickFolder") });
  if (folder) await restoreFrom([folder]);
}

export async function restoreFrom(paths: string[], only: string[] | null = null) {
  if (paths.length === 0) return;
  await ensureHome();
  const initial = { paths, only, files: false, mappings: [], mine: false, replace: false };
  showDialog(<RestoreDialog initial={initial} />);
}

function RestoreDialog({ initial, replanned }: { initial: RestoreRequest; replanned?: boolean }) {
  const { t } = useTranslation();
  const [restoration, setRestoration] = useState(initial);
  const backups = useQuery(contentsQuery(initial.paths)).data ?? [];
  const change = (change: Partial<RestoreRequest>) =>
    setRestoration((now) => ({ ...now, ...change }));
  const { files, mine, only } = restoration;
  return (
    <PlanDialog
      request={{ action: "restore-backup", ...restoration }}
      title={t("restore.title")}
      lead={t("restore.lead")}
      confirmLabel={({ sessions }) => {
        const count = principals(sessions).length;
        return count > 0 ? t("restore.confirm", { what: t("count.sessions", { count }) }) : "";
      }}
      replanned={replanned}
      again={<RestoreDialog initial={restoration} replanned />}
    >
      {({ skipped }) => (
        <>
          {backups.some(({ files }) => files > 0) && (
            <Checkbox
              label={t("files.bring")}
              hint={t("files.bringHint")}
              checked={files}
              onChange={(files) => change({ files })}
            />
          )}
          {backups.some(({ own }) => !own) && (
            <Checkbox
              label={t("restore.mine")}
              hint={t("restore.mineHint")}
              checked={mine}
              onChange={(mine) => change({ mine })}
            />
          )}
          <Folders
            backups={backups}
            restoration={restoration}
            needed={skipped.some(({ reason }) => reason === "mapping-needed")}
            onChange={change}
          />
          <Sessions
            sessions={backups.flatMap(({ rows }) => rows)}
            only={only ?? []}
            onChange={change}
          />
        </>
      )}
    </PlanDialog>
  );
}

type OnChange = (change: Partial<RestoreRequest>) => void;

function Folders(props: {
  backups: BackupContents[];
  restoration: RestoreRequest;
  needed: boolean;
  onChange: OnChange;
}) {
  const { t } = useTranslation();
  const {
    backups,
    restoration: { mappings },
    needed,
    onChange,
  } = props;
  const named = backups.flatMap(
    ({ workspace, rows }) => workspace?.path ?? rows.flatMap(({ cwd }) => cwd ?? []),
  );
  const folders = [...new Set(named)];
  const common = commonFolder(folders);
  const choice = (from: string, label: string) => (
    <FolderChoice
      key={from}
      label={label}
      none={
        common && from !== common && mappings.some((it) => it.from === common)
          ? t("restore.withOthers")
          : t("restore.samePlace")
      }
      value={mappings.find((mapping) => mapping.from === from)?.to ?? null}
      onChange={(to) =>
        onChange({
          mappings: [...mappings.filter((it) => it.from !== from), ...(to ? [{ from, to }] : [])],
        })
      }
    />
  );
  if (folders.length === 0) return null;
  return (
    <details className="restore-more" open={needed || mappings.length > 0 || undefined}>
      <summary>{t("restore.folders")}</summary>
      <div className="import-options">
        {common && choice(common, t("restore.allUnder", { folder: shortPath(common) }))}
        {folders.slice(0, MOST_SHOWN).map((folder) => choice(folder, shortPath(folder)))}
      </div>
    </details>
  );
}

/** With none ticked, all of them come back. */
function Sessions(props: { sessions: BackupSession[]; only: string[]; onChange: OnChange }) {
  const { t } = useTranslation();
  const { only, onChange } = props;
  const [filter, setFilter] = useState("");
  const sessions = [
    ...new Map(
      props.sessions.filter(({ subagent }) => !subagent).map((it) => [it.id, it]),
    ).values(),
  ];
  const matches = sessions.filter((it) => titleOf(it).toLowerCase().includes(filter.toLowerCase()));

  function tick(id: string, wanted: boolean) {
    const ids = wanted ? [...only, id] : only.filter((other) => other !== id);
    onChange({ only: ids.length > 0 ? ids : null });
  }

  if (sessions.length < 2) return null;
  return (
    <details className="restore-more">
      <summary>{t("restore.choose")}</summary>
      <input
        className="field"
        aria-label={t("restore.filter")}
        placeholder={t("restore.filter")}
        value={filter}
        onChange={({ target }) => setFilter(target.value)}
      />
      <div className="restore-sessions">
        {matches.slice(0, MOST_SHOWN).map((session) => (
          <Checkbox
            key={session.id}
            label={titleOf(session)}
            checked={only.includes(session.id)}
            onChange={(wanted) => tick(session.id, wanted)}
          />
        ))}
        {matches.length > MOST_SHOWN && (
          <small>{t("count.more", { count: matches.length - MOST_SHOWN })}</small>
        )}
      </div>
    </details>
  );
}
