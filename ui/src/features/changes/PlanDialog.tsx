import { useQuery } from "@tanstack/react-query";
import { MessageSquare } from "lucide-react";
import { type ReactNode, useEffect, useRef } from "react";
import { useTranslation } from "react-i18next";
import type { Action } from "@/api/generated/Action";
import type { Affected } from "@/api/generated/Affected";
import type { Outcome } from "@/api/generated/Outcome";
import type { Preview } from "@/api/generated/Preview";
import type { Request } from "@/api/generated/Request";
import { discard, previewQuery } from "@/api/previews";
import { isFailure } from "@/api/shell";
import { Badge } from "@/components/Badge";
import { Button } from "@/components/Button";
import { closeDialog, Dialog, showDialog } from "@/components/Dialog";
import { Notice } from "@/components/Notice";
import { Failed, Loading } from "@/components/States";
import { InstallButton } from "@/features/link/InstallButton";
import "@/features/messages/messages.css";
import { describeHiding, describeTokens } from "@/features/messages/describe";
import { facts, formatBytes, titleOf } from "@/i18n/format";
import { shortPath } from "@/lib/paths";
import { actionOf } from "./describe";
import { FileLists } from "./FileLists";
import { isHeldUp, shownSessions } from "./preview";
import { BatchList, Remarks } from "./Remarks";
import { KeptAndLost, Remedies } from "./RepairEffect";
import { applyPlan } from "./run";
import { SingleFiles } from "./SingleFiles";

interface Props {
  request: Request;
  title: string;
  lead?: string;
  /** The confirming button's words, where the action's name is not enough. */
  confirmLabel?: (preview: Preview) => string;
  /** What the request is made from. It stays when the preview fails. */
  choices?: ReactNode;
  /** Shown above the sessions. The preview is `outdated` while that of a new request is made. */
  children?: (preview: Preview, outdated: boolean) => ReactNode;
  /** False if `children` say what becomes of them. */
  listsSessions?: boolean;
  /** The user has confirmed once, but the files had changed by then. */
  replanned?: boolean;
  /** What to show in that case, if the request comes from choices that must stay open. */
  again?: ReactNode;
  onDone?: (outcome: Outcome) => void;
}

/** Shows what a request would do, then applies that very plan. */
export function PlanDialog(props: Props) {
  const {
    request,
    title,
    lead,
    confirmLabel,
    children,
    replanned,
    again,
    onDone,
    listsSessions = true,
  } = props;
  const { t } = useTranslation();
  const query = useQuery(previewQuery(request));
  const preview = query.data;
  const applicable = preview?.hasWork === true;

  const applied = useRef<string>(undefined);
  const shownPlan = preview?.plan;
  useEffect(
    () => () => {
      if (shownPlan !== undefined && shownPlan !== applied.current) discard(shownPlan);
    },
    [shownPlan],
  );

  async function confirm({ action, plan }: Preview) {
    applied.current = plan;
    closeDialog();
    try {
      const outcome = await applyPlan(action, plan);
      if (outcome) onDone?.(outcome);
    } catch (error) {
      if (!isFailure(error, "stale-plan")) throw error;
      showDialog(again ?? <PlanDialog {...props} replanned />);
    }
  }

  return (
    <Dialog
      title={title}
      lead={lead}
      size="wide"
      confirm={
        <Button
          tone={preview?.reversible === false || preview?.risksWorktree ? "danger" : "primary"}
          disabled={!applicable || query.isFetching || query.isError}
          onClick={() => preview && confirm(preview)}
        >
          {(preview && applicable && confirmLabel?.(preview)) || t(`action.${actionOf(request)}`)}
        </Button>
      }
    >
      {replanned && <Notice tone="warn">{t("outcome.stale")}</Notice>}
      {props.choices}
      {preview && children?.(preview, query.isFetching)}
      {query.isFetching && (listsSessions || !preview) && <Loading job="preview" />}
      {!query.isFetching && query.isError && <Failed error={query.error} retry={query.refetch} />}
      {!query.isFetching && query.isSuccess && (
        <Effect preview={query.data} listsSessions={listsSessions} replan={query.refetch} />
      )}
    </Dialog>
  );
}

function Effect(props: { preview: Preview; listsSessions: boolean; replan: () => unknown }) {
  const { preview, listsSessions, replan } = props;
  const { t } = useTranslation();
  const { action, sessions, skipped, notes, waits } = preview;
  if (!preview.hasWork && skipped.length + notes.length + preview.files.length === 0) {
    return <Notice>{t("outcome.nothing")}</Notice>;
  }
  // What these do to the home would be lost below a long list.
  const leadsWithNotes = [
    "repair",
    "restore-backup",
    "restore-version",
    "undo",
    "erase-secrets",
  ].includes(action);
  return (
    <>
      {isHeldUp(preview) && (
        <Notice tone="info" action={<InstallButton onConnected={replan} />}>
          {t(waits === "nothing" ? "blocked.held" : `waits.${waits}`)}{" "}
          {action === "repair" && t("health.howToQuit")}
        </Notice>
      )}
      {leadsWithNotes && <Remarks skipped={[]} notes={notes} />}
      <FileLists folders={preview.files} />
      <BatchList items={listsSessions ? shownSessions(preview) : []}>
        {(session) => (
          <AffectedRow key={session.id} session={session} all={sessions} action={action} />
        )}
      </BatchList>
      <SingleFiles files={listsSessions ? preview.singleFiles : []} />
      <Remarks
        skipped={skipped.filter(({ failed }) => failed || listsSessions)}
        notes={leadsWithNotes ? [] : notes}
      />
    </>
  );
}

function AffectedRow(props: { session: Affected; all: Affected[]; action: Action }) {
  const { t } = useTranslation();
  const { session, all, action } = props;
  const { id, turns, bytes, cwd, repair, context, sourceId } = session;
  const subagents = all.filter(({ kind, parent }) => kind === "subagent" && parent === id).length;
  // The size and turns of a session that a repair adds are still those of its source.
  const isNew = action !== "import" && sourceId !== null;
  return (
    <li>
      <MessageSquare />
      <div>
        <div className="headline">
          <span className="clip">{titleOf(session)}</span>
          {isNew && <Badge tone="info">{t("repair.newSession")}</Badge>}
          {repair && repair.writers > 1 && <Badge>{t("repair.twoWriters")}</Badge>}
        </div>
        <small className="clip">
          {facts(
            !isNew && turns > 0 && t("count.turns", { count: turns }),
            !isNew && formatBytes(bytes),
            subagents > 0 && t("count.subagents", { count: subagents }),
            cwd && shortPath(cwd),
          )}
        </small>
        {action === "repair" && <Remedies session={session} />}
        {action === "upgrade" && repair && <p className="remedies">{t("upgrade.repairs")}</p>}
        {context && (
          <p className="remedies">
            {describeHiding(context)}{" "}
            <strong className="token-change">{describeTokens(context)}</strong>
          </p>
        )}
        {[...new Set(context?.starts)].map((start) => (
          <q key={start} className="message-start clip">
            {start}
          </q>
        ))}
        {repair && <KeptAndLost repair={repair} />}
      </div>
    </li>
  );
}
