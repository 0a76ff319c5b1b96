import { useQuery } from "@tanstack/react-query";
import { BookOpenText, ChevronDown, Files, MessageSquare, OctagonX, Trash2 } from "lucide-react";
import { useTranslation } from "react-i18next";
import type { TrashEntry } from "@/api/generated/TrashEntry";
import { startupQuery, trashQuery, unreachableTrashQuery } from "@/api/queries";
import { openSession } from "@/app/view";
import { Badge } from "@/components/Badge";
import { Button, IconButton } from "@/components/Button";
import { showDialog } from "@/components/Dialog";
import { DropdownMenu } from "@/components/Menu";
import { Notice } from "@/components/Notice";
import { Records, Screen } from "@/components/Screen";
import { Empty } from "@/components/States";
import { EraseDialog } from "@/features/changes/EraseDialog";
import { whyReadOnly } from "@/features/home/readOnly";
import { facts, formatBytes, formatMoment, titleOf } from "@/i18n/format";
import { shortPath } from "@/lib/paths";
import { AGES } from "./AgeChoice";
import { RestoreDialog } from "./RestoreDialog";

const DAY = 86_400_000;

const restore = (entries: TrashEntry[]) => showDialog(<RestoreDialog entries={entries} />);
const empty = (olderThanDays: number) =>
  showDialog(<EraseDialog request={{ action: "empty-trash", olderThanDays }} />);
const purge = (entries: { id: string }[]) =>
  showDialog(<EraseDialog request={{ action: "purge", entries: entries.map(({ id }) => id) }} />);

export function TrashScreen() {
  const { t } = useTranslation();
  const query = useQuery(trashQuery);
  const period = useQuery(startupQuery).data?.settings.trashDays;
  const all = query.data ?? [];
  const byAge = () => [
    AGES.map((count) => {
      const old = all.filter(({ deletedAt }) => Date.now() - deletedAt >= count * DAY);
      return {
        label: `${t("storage.olderThan", { count })}…`,
        blocked: whyReadOnly() ?? (old.length === 0 ? t("cleanup.noneSoOld") : undefined),
        run: () => empty(count),
      };
    }),
  ];
  const actions = all.length > 0 && (
    <>
      <Button blocked={whyReadOnly()} onClick={() => restore(all)}>
        {t("trash.restoreAll")}
      </Button>
      <DropdownMenu groups={byAge}>
        <Button>
          {t("cleanup.eraseOld")}
          <ChevronDown />
        </Button>
      </DropdownMenu>
      <Button blocked={whyReadOnly()} onClick={() => empty(0)}>
        {t("trash.emptyIt")}
      </Button>
    </>
  );
  const lead = facts(
    all.length > 0 && formatBytes(all.reduce((sum, { bytes }) => sum + bytes, 0)),
    period ? t("cleanup.erasedAfter", { count: period }) : t("trash.lead"),
  );
  return (
    <Screen title={t("trash.title")} lead={lead} actions={actions}>
      <UnreachableEntries />
      <Records
        query={query}
        empty={<Empty icon={Trash2} title={t("trash.empty")} hint={t("trash.emptyHint")} />}
      >
        {(entry) => <TrashRow entry={entry} />}
      </Records>
    </Screen>
  );
}

function UnreachableEntries() {
  const { t } = useTranslation();
  const entries = useQuery(unreachableTrashQuery).data ?? [];
  if (!entries[0]) return null;
  const giveUp = (
    <Button blocked={whyReadOnly()} onClick={() => purge(entries)}>
      {t("cleanup.giveUp")}
    </Button>
  );
  return (
    <div className="screen-notices">
      <Notice tone="warn" action={giveUp}>
        {t("cleanup.unreachable", { count: entries.length, folder: shortPath(entries[0].folder) })}
      </Notice>
    </div>
  );
}

function TrashRow({ entry }: { entry: TrashEntry }) {
  const { t } = useTranslation();
  const { id, deletedAt, turns, bytes, sessions, files, cwd, fromKit } = entry;
  const [root] = sessions;
  const countFiles = t("cleanup.files", { count: files.length });
  return (
    <div className="record">
      {root ? <MessageSquare /> : <Files />}
      <div>
        <div className="headline">
          <span className="clip">{root ? titleOf(root) : countFiles}</span>
          {fromKit && <Badge>dsh-session-kit</Badge>}
        </div>
        <small className="clip">
          {facts(
            t("trash.deleted", { when: formatMoment(deletedAt) }),
            turns > 0 && t("count.turns", { count: turns }),
            formatBytes(bytes),
            sessions.length > 1 && t("count.subagents", { count: sessions.length - 1 }),
            root && files.length > 0 && countFiles,
            shortPath(cwd ?? files[0]?.path ?? ""),
          )}
        </small>
      </div>
      {root && (
        <IconButton
          icon={BookOpenText}
          tone="quiet"
          label={t("cleanup.read")}
          onClick={() => openSession(`trash:${id}:${root.id}`)}
        />
      )}
      <Button blocked={whyReadOnly()} onClick={() => restore([entry])}>
        {t("action.restore")}
      </Button>
      <IconButton
        icon={OctagonX}
        tone="quiet"
        label={t("action.purge")}
        blocked={whyReadOnly()}
        onClick={() => purge([entry])}
      />
    </div>
  );
}
