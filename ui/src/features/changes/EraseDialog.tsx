import { t } from "i18next";
import { MessageSquare, Shield } from "lucide-react";
import { useTranslation } from "react-i18next";
import type { Preview } from "@/api/generated/Preview";
import type { RemainingCopy } from "@/api/generated/RemainingCopy";
import type { Request } from "@/api/generated/Request";
import { Button } from "@/components/Button";
import { Dialog, showDialog } from "@/components/Dialog";
import { Notice } from "@/components/Notice";
import { formatBytes, formatList, formatMoment, titleOf } from "@/i18n/format";
import { lastSegment } from "@/lib/paths";
import { principals } from "./describe";
import { PlanDialog } from "./PlanDialog";
import { BatchList } from "./Remarks";

type Erasure = Extract<
  Request,
  { action: "delete-permanently" | "purge" | "empty-trash" | "erase-from-backups" }
>;

/** What has been erased so far, and what still holds its text. */
interface Hunt {
  erased: string[];
  traces: RemainingCopy[];
}

export function EraseDialog({ request, hunt }: { request: Erasure; hunt?: Hunt }) {
  const { t } = useTranslation();
  const ofBackups = request.action === "erase-from-backups";

  function goOn({ sessions, traces }: Pick<Preview, "sessions" | "traces">) {
    const gone = sessions.map(({ id }) => id);
    const isLeft = (trace: RemainingCopy) =>
      trace.kind === "session" ? !gone.includes(trace.id) : !ofBackups;
    const left = new Map(
      [...(hunt?.traces ?? []), ...traces].filter(isLeft).map((it) => [keyOf(it), it]),
    );
    const erased = [...(hunt?.erased ?? []), ...gone];
    if (left.size > 0) showDialog(<TracesDialog erased={erased} traces={[...left.values()]} />);
  }

  return (
    <PlanDialog
      request={request}
      title={t(ofBackups ? "traces.backupsTitle" : "erase.title")}
      lead={ofBackups ? t("traces.backupsLead") : undefined}
      onDone={goOn}
    >
      {(preview) =>
        ofBackups ? <TraceList traces={preview.traces} /> : <Amount preview={preview} />
      }
    </PlanDialog>
  );
}

function Amount({ preview: { sessions, singleFiles, traces } }: { preview: Preview }) {
  const { t } = useTranslation();
  const count = principals(sessions).length;
  const parts = [
    count > 0 && t("count.sessions", { count }),
    sessions.length > count && t("count.subagents", { count: sessions.length - count }),
    singleFiles.length > 0 && t("cleanup.files", { count: singleFiles.length }),
  ].filter((part) => part !== false);
  if (parts.length === 0) return null;
  const size = formatBytes(
    [...sessions, ...singleFiles].reduce((sum, { bytes }) => sum + bytes, 0),
  );
  return (
    <>
      <Notice tone="danger">{t("erase.amount", { what: formatList(parts), size })}</Notice>
      {traces.length > 0 && <Notice>{t("traces.later", { count: traces.length })}</Notice>}
    </>
  );
}

function keyOf(trace: RemainingCopy): string {
  if (trace.kind === "session") return `${trace.trashEntry} ${trace.id}`;
  return trace.kind === "backup" ? trace.path : trace.place;
}

function describeTrace(trace: RemainingCopy): [name: string, what: string] {
  switch (trace.kind) {
    case "session":
      return [titleOf(trace), t(`traces.relation.${trace.relation}`)];
    case "backup":
      return [lastSegment(trace.path), t("traces.backup", { when: formatMoment(trace.createdAt) })];
    case "vault":
      return [trace.place, t("traces.vault")];
  }
}

function TracesDialog(hunt: Hunt) {
  const { t } = useTranslation();
  function erase(trace: RemainingCopy) {
    const request: Erasure =
      trace.kind !== "session"
        ? { action: "erase-from-backups", ids: hunt.erased }
        : trace.trashEntry
          ? { action: "purge", entries: [trace.trashEntry] }
          : { action: "delete-permanently", ids: [trace.id] };
    showDialog(<EraseDialog request={request} hunt={hunt} />);
  }
  return (
    <Dialog title={t("traces.title")} lead={t("traces.lead")} size="wide">
      <TraceList traces={hunt.traces} onErase={erase} />
    </Dialog>
  );
}

function TraceList({
  traces,
  onErase,
}: {
  traces: RemainingCopy[];
  onErase?: (trace: RemainingCopy) => void;
}) {
  const { t } = useTranslation();
  return (
    <BatchList items={traces}>
      {(trace) => (
        <li key={keyOf(trace)}>
          {trace.kind === "session" ? <MessageSquare /> : <Shield />}
          <div>
            <span className="clip">{describeTrace(trace)[0]}</span>
            <small>{describeTrace(trace)[1]}</small>
          </div>
          {onErase && <Button onClick={() => onErase(trace)}>{t("traces.erase")}</Button>}
        </li>
      )}
    </BatchList>
  );
}
