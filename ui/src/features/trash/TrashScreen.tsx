import { useQuery } from "@tanstack/react-query";
import { MessageSquare, OctagonX, Trash2 } from "lucide-react";
import { useTranslation } from "react-i18next";
import type { TrashEntry } from "@/api/generated/TrashEntry";
import { trashQuery } from "@/api/queries";
import { Button, IconButton } from "@/components/Button";
import { showDialog } from "@/components/Dialog";
import { Records, Screen } from "@/components/Screen";
import { Empty } from "@/components/States";
import { EraseDialog } from "@/features/changes/EraseDialog";
import { PlanDialog } from "@/features/changes/PlanDialog";
import { facts, formatBytes, formatMoment, titleOf } from "@/i18n/format";
import { shortPath } from "@/lib/paths";

const restore = (entries: string[]) => showDialog(<RestoreDialog entries={entries} />);
const purge = (entries: string[]) =>
  showDialog(<EraseDialog request={{ action: "purge", entries }} />);

export function TrashScreen() {
  const { t } = useTranslation();
  const query = useQuery(trashQuery);
  const all = query.data?.map(({ id }) => id) ?? [];
  const actions = all.length > 0 && (
    <>
      <Button onClick={() => restore(all)}>{t("trash.restoreAll")}</Button>
      <Button onClick={() => purge(all)}>{t("trash.emptyIt")}</Button>
    </>
  );
  return (
    <Screen title={t("trash.title")} lead={t("trash.lead")} actions={actions}>
      <Records
        query={query}
        empty={<Empty icon={Trash2} title={t("trash.empty")} hint={t("trash.emptyHint")} />}
      >
        {(entry) => <TrashRow entry={entry} />}
      </Records>
    </Screen>
  );
}

function TrashRow({ entry }: { entry: TrashEntry }) {
  const { t } = useTranslation();
  const { id, deletedAt, turns, bytes, sessionIds, cwd } = entry;
  return (
    <div className="record">
      <MessageSquare />
      <div>
        <span className="clip">{titleOf(entry)}</span>
        <small className="clip">
          {facts(
            t("trash.deleted", { when: formatMoment(deletedAt) }),
            turns > 0 && t("count.turns", { count: turns }),
            formatBytes(bytes),
            sessionIds.length > 1 && t("count.subagents", { count: sessionIds.length - 1 }),
            cwd && shortPath(cwd),
          )}
        </small>
      </div>
      <Button onClick={() => restore([id])}>{t("action.restore")}</Button>
      <IconButton
        icon={OctagonX}
        tone="quiet"
        label={t("action.purge")}
        onClick={() => purge([id])}
      />
    </div>
  );
}

function RestoreDialog({ entries }: { entries: string[] }) {
  const { t } = useTranslation();
  return (
    <PlanDialog
      request={{ action: "restore", entries }}
      title={t("trash.restoreTitle")}
      lead={t("trash.restoreLead")}
    />
  );
}
