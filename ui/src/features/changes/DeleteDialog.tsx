import { useQuery } from "@tanstack/react-query";
import { t } from "i18next";
import { useTranslation } from "react-i18next";
import type { RelatedFile } from "@/api/generated/RelatedFile";
import { runJob } from "@/api/jobs";
import { glance } from "@/api/previews";
import { HOME } from "@/api/queries";
import { call } from "@/api/shell";
import { Badge } from "@/components/Badge";
import { Button } from "@/components/Button";
import { Checkbox } from "@/components/Checkbox";
import { Dialog, showDialog } from "@/components/Dialog";
import { Notice } from "@/components/Notice";
import { Failed, Loading } from "@/components/States";
import { facts, formatBytes, formatSome, titleOf } from "@/i18n/format";
import { shortPath } from "@/lib/paths";
import { useTicks } from "@/lib/useTicks";
import { PlanDialog } from "./PlanDialog";
import { BatchList } from "./Remarks";
import { perform } from "./run";

/** At once, since it can be undone; but a scheduled task would stop unnoticed. */
export async function deleteSessions(ids: string[]) {
  const request = { action: "delete", ids } as const;
  const { notes } = await glance(request);
  if (notes.some(({ code }) => code === "scheduled-task")) {
    showDialog(<PlanDialog request={request} title={t("related.deleteTitle")} />);
  } else {
    await perform(request);
  }
}

export function DeleteDialog({ ids }: { ids: string[] }) {
  const { t } = useTranslation();
  const [ticks, tick] = useTicks();
  return (
    <PlanDialog
      request={{ action: "delete", ids, files: [...ticks] }}
      title={t("related.deleteTitle")}
      lead={t("related.deleteLead")}
      listsSessions={false}
    >
      {() => <RelatedFiles ids={ids} ticks={ticks} tick={tick} />}
    </PlanDialog>
  );
}

function useRelatedFiles(ids: string[]) {
  return useQuery({
    queryKey: [...HOME, "related", ids],
    queryFn: ({ signal }) => runJob("scan", (job) => call("related_files", { ids, job }), signal),
    gcTime: 0,
  });
}

export function RelatedDialog(props: { ids: string[]; deleteWithFiles: () => unknown }) {
  const { ids, deleteWithFiles } = props;
  const { t } = useTranslation();
  const hasDeletable = useRelatedFiles(ids).data?.some(({ hindrance }) => hindrance === null);
  const offer = hasDeletable ? (
    <Button onClick={deleteWithFiles}>{t("action.delete-with-files")}…</Button>
  ) : undefined;
  return (
    <Dialog title={t("action.related")} lead={t("related.lead")} size="wide" confirm={offer}>
      <RelatedFiles ids={ids} />
    </Dialog>
  );
}

interface Props {
  ids: string[];
  ticks?: ReadonlySet<string>;
  tick?: (paths: string[], wanted: boolean) => void;
}

function RelatedFiles({ ids, ticks, tick }: Props) {
  const { t } = useTranslation();
  const query = useRelatedFiles(ids);
  if (query.isError) return <Failed error={query.error} retry={query.refetch} />;
  if (query.isPending) return <Loading />;
  if (query.data.length === 0) return <Notice>{t("related.none")}</Notice>;
  return (
    <BatchList items={query.data}>
      {(file) => (
        <li key={file.path} className="related-file">
          <div>
            <div className="headline">
              {tick ? (
                <Checkbox
                  label={shortPath(file.path)}
                  checked={ticks?.has(file.path) ?? false}
                  disabled={file.hindrance !== null}
                  onChange={(wanted) => tick([file.path], wanted)}
                />
              ) : (
                <span className="selectable">{shortPath(file.path)}</span>
              )}
              <Badge tone={file.touch === "read" ? "plain" : "info"}>
                {t(`related.touch.${file.touch}`)}
              </Badge>
            </div>
            <Evidence file={file} />
          </div>
        </li>
      )}
    </BatchList>
  );
}

function Evidence({ file: { evidence, hindrance, bytes, others } }: { file: RelatedFile }) {
  const { t } = useTranslation();
  const calls = evidence.map(({ tool, turn }) => t("related.call", { tool, turn }));
  const titles = others.map((other) => t("common.quoted", { text: titleOf(other) }));
  return (
    <>
      <small>
        {facts(
          hindrance ? t(`related.hindrance.${hindrance}`) : formatBytes(bytes),
          formatSome(calls),
        )}
      </small>
      {titles[0] && (
        <small className="shared">{t("related.others", { what: formatSome(titles) })}</small>
      )}
    </>
  );
}
