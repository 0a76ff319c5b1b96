import { useQuery } from "@tanstack/react-query";
import { MessageSquare } from "lucide-react";
import type { ReactNode } from "react";
import { useTranslation } from "react-i18next";
import type { Affected } from "@/api/generated/Affected";
import type { Preview } from "@/api/generated/Preview";
import type { Request } from "@/api/generated/Request";
import { previewQuery } from "@/api/queries";
import { isFailure } from "@/api/shell";
import { Button } from "@/components/Button";
import { closeDialog, Dialog, showDialog } from "@/components/Dialog";
import { Notice } from "@/components/Notice";
import { Failed, Loading } from "@/components/States";
import { facts, formatBytes, titleOf } from "@/i18n/format";
import { shortPath } from "@/lib/paths";
import { actionOf, describeKept, describeLosses, principals } from "./describe";
import { BatchList, Remarks } from "./Remarks";
import { applyPlan } from "./run";

interface Props {
  request: Request;
  title: string;
  lead?: string;
  /** The confirming button's words, where the action's name is not enough. */
  confirmLabel?: (preview: Preview) => string;
  /** Shown above the sessions. */
  children?: (preview: Preview) => ReactNode;
  /** The user has confirmed once, but the files had changed by then. */
  replanned?: boolean;
  /** What to show in that case, if the request comes from choices that must stay open. */
  again?: ReactNode;
}

/** Shows what a request would do, then applies that very plan. */
export function PlanDialog(props: Props) {
  const { request, title, lead, confirmLabel, children, replanned, again } = props;
  const { t } = useTranslation();
  const query = useQuery(previewQuery(request));
  const preview = query.data;
  const hasWork = preview !== undefined && preview.sessions.length > 0;

  async function confirm({ action, plan }: Preview) {
    closeDialog();
    try {
      await applyPlan(action, plan);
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
          tone={preview?.reversible === false ? "danger" : "primary"}
          disabled={!hasWork || query.isFetching || query.isError}
          onClick={() => preview && confirm(preview)}
        >
          {(hasWork && confirmLabel?.(preview)) || t(`action.${actionOf(request)}`)}
        </Button>
      }
    >
      {replanned && <Notice tone="warn">{t("outcome.stale")}</Notice>}
      {preview && children?.(preview)}
      {query.isFetching && <Loading job="preview" />}
      {!query.isFetching && query.isError && <Failed error={query.error} retry={query.refetch} />}
      {!query.isFetching && query.isSuccess && <Effect preview={query.data} />}
    </Dialog>
  );
}

function Effect({ preview: { sessions, skipped, notes, waits } }: { preview: Preview }) {
  const { t } = useTranslation();
  if (sessions.length + skipped.length === 0) return <Notice>{t("outcome.nothing")}</Notice>;
  return (
    <>
      <BatchList items={principals(sessions)}>
        {(session) => <AffectedRow key={session.id} session={session} all={sessions} />}
      </BatchList>
      <Remarks skipped={skipped} notes={notes} />
      {waits !== "nothing" && <Notice tone="info">{t(`waits.${waits}`)}</Notice>}
    </>
  );
}

function AffectedRow({ session, all }: { session: Affected; all: Affected[] }) {
  const { t } = useTranslation();
  const { id, turns, bytes, cwd, repair } = session;
  const subagents = all.filter(({ kind, parent }) => kind === "subagent" && parent === id).length;
  return (
    <li>
      <MessageSquare />
      <div>
        <span className="clip">{titleOf(session)}</span>
        <small className="clip">
          {facts(
            turns > 0 && t("count.turns", { count: turns }),
            formatBytes(bytes),
            subagents > 0 && t("count.subagents", { count: subagents }),
            cwd && shortPath(cwd),
          )}
        </small>
        {repair && (
          <div className="repair-summary">
            <p>{describeKept(repair)}</p>
            {describeLosses(repair).map((loss) => (
              <Notice key={loss} tone="warn">
                {loss}
              </Notice>
            ))}
            <details>
              <summary>{t("common.details")}</summary>
              <pre className="selectable">{repair.changes.join("\n")}</pre>
            </details>
          </div>
        )}
      </div>
    </li>
  );
}
