import "./files.css";
import { useQuery } from "@tanstack/react-query";
import { FileDiff } from "lucide-react";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import type { FileEdit } from "@/api/generated/FileEdit";
import { runJob } from "@/api/jobs";
import { LIVE } from "@/api/queries";
import { call } from "@/api/shell";
import { openMessage, useView } from "@/app/view";
import { Button } from "@/components/Button";
import { closeDialog, Dialog, showDialog } from "@/components/Dialog";
import { Notice } from "@/components/Notice";
import { Empty, Failed, Loading } from "@/components/States";
import { HidingSecrets } from "@/features/secrets/HiddenSecrets";
import { DiffView } from "@/features/transcript/DiffView";
import { facts, formatMoment, titleOf } from "@/i18n/format";
import { lastSegment, shortPath } from "@/lib/paths";

const EDITS_AT_ONCE = 100;

/** Above a list that is narrowed to the sessions which changed a file. */
export function FileHistoryNotice() {
  const { t } = useTranslation();
  const path = useView((view) => (view.filter.trim() ? null : view.listFilters.changed));
  if (path === null) return null;
  const show = (
    <Button tone="link" onClick={() => showDialog(<FileHistoryDialog path={path} />)}>
      {t("fileHistory.show")}
    </Button>
  );
  return (
    <Notice icon={FileDiff} action={show}>
      {t("fileHistory.offer", { name: lastSegment(path) })}
    </Notice>
  );
}

function FileHistoryDialog({ path }: { path: string }) {
  const { t } = useTranslation();
  const [shown, setShown] = useState(EDITS_AT_ONCE);
  const { data, error, refetch } = useQuery({
    queryKey: [...LIVE, "file-history", path],
    queryFn: ({ signal }) => runJob("scan", (job) => call("file_history", { path, job }), signal),
    gcTime: 0,
  });

  function content() {
    if (error) return <Failed error={error} retry={refetch} />;
    if (!data) return <Loading job="scan" />;
    if (data.edits.length === 0) return <Empty icon={FileDiff} title={t("fileHistory.none")} />;
    return (
      <HidingSecrets values={data.secrets} data={data.edits}>
        {data.edits.length > shown && (
          <Button onClick={() => setShown(shown + EDITS_AT_ONCE)}>
            {t("fileHistory.earlier")}
          </Button>
        )}
        {data.edits.slice(-shown).map((edit) => (
          <Edit key={`${edit.sessionId} ${edit.key}`} edit={edit} />
        ))}
      </HidingSecrets>
    );
  }

  return (
    <Dialog
      title={t("fileHistory.title", { name: lastSegment(path) })}
      lead={t("fileHistory.lead")}
      size="wide"
    >
      {content()}
    </Dialog>
  );
}

function Edit({ edit }: { edit: FileEdit }) {
  const { t } = useTranslation();
  const { sessionId, key, turn, time, diffs } = edit;
  const paths = new Set(diffs.map(({ path }) => shortPath(path)));
  function open() {
    closeDialog();
    openMessage({ sessionId, key, turn });
  }
  return (
    <article className="file-edit selectable">
      <header>
        <Button tone="link" onClick={open}>
          {titleOf(edit)}
        </Button>
        <small className="clip">
          {facts(formatMoment(time), t("transcript.turn", { turn }), ...paths)}
        </small>
      </header>
      {diffs.length > 0 ? <DiffView diffs={diffs} /> : <p>{t("fileHistory.notRecorded")}</p>}
    </article>
  );
}
