import "./versions.css";
import { useQuery } from "@tanstack/react-query";
import { t } from "i18next";
import { Clock } from "lucide-react";
import { useEffect, useState } from "react";
import { useTranslation } from "react-i18next";
import type { Failure } from "@/api/generated/Failure";
import type { Version } from "@/api/generated/Version";
import { runJob } from "@/api/jobs";
import { useSession } from "@/api/list";
import { HOME } from "@/api/queries";
import { call } from "@/api/shell";
import { Button } from "@/components/Button";
import { Dialog, showDialog } from "@/components/Dialog";
import { Notice } from "@/components/Notice";
import { Empty, Failed, Loading } from "@/components/States";
import { PagedExcerpt } from "@/features/backups/PagedExcerpt";
import { PlanDialog } from "@/features/changes/PlanDialog";
import { whyReadOnly } from "@/features/home/readOnly";
import { facts, formatMoment, nameSessions } from "@/i18n/format";

export function showVersions(id: string, initial?: string) {
  showDialog(<VersionsDialog id={id} initial={initial} />);
}

/** For an undo that must refuse: leads to the version that it would have put back. */
export function versionOffer(failure: Failure | undefined) {
  if (failure?.code !== "changed-since" || failure.earlier === null) return [];
  const { id, earlier } = failure;
  return [{ label: t("versions.earlier"), run: () => showVersions(id, earlier) }];
}

function VersionsDialog({ id, initial }: { id: string; initial?: string }) {
  const { t } = useTranslation();
  const [chosenId, choose] = useState(initial);
  const query = useQuery({
    queryKey: [...HOME, "versions", id],
    queryFn: ({ signal }) => runJob("preview", (job) => call("versions", { id, job }), signal),
    gcTime: 0,
  });
  useEffect(() => () => void call("close_backup", {}), []);
  const versions = query.data?.versions ?? [];
  const chosen = versions.find((version) => version.id === chosenId) ?? versions[0];
  const title = useSession(id)?.title ?? chosen?.title ?? null;

  const restore = (version: Version) =>
    showDialog(
      <PlanDialog
        request={{ action: "restore-version", id, version: version.id }}
        title={t("versions.restoreTitle", { when: formatMoment(version.time) })}
      />,
    );

  return (
    <Dialog
      title={t("versions.title", { what: nameSessions([{ title }]) })}
      lead={t("versions.lead")}
      size={chosen ? "full" : "wide"}
      confirm={
        chosen && (
          <Button tone="primary" blocked={whyReadOnly()} onClick={() => restore(chosen)}>
            {t("versions.restore")}
          </Button>
        )
      }
    >
      {query.isPending && <Loading job="preview" />}
      {query.isError && <Failed error={query.error} retry={query.refetch} />}
      {query.data?.outOfReach.map((path) => (
        <Notice key={path} tone="warn">
          {t("versions.outOfReach", { path })}
        </Notice>
      ))}
      {query.isSuccess && !chosen && (
        <Empty icon={Clock} title={t("versions.empty")} hint={t("versions.emptyHint")} />
      )}
      {chosen && (
        <div className="versions">
          <ul>
            {versions.map((version) => (
              <li key={version.id}>
                <button
                  type="button"
                  aria-current={version === chosen || undefined}
                  onClick={() => choose(version.id)}
                >
                  {formatMoment(version.time)}
                  <small>
                    {facts(t("count.turns", { count: version.turns }), describeSource(version))}
                  </small>
                </button>
              </li>
            ))}
          </ul>
          <PagedExcerpt
            key={chosen.id}
            name={[id, chosen.id]}
            cwd={chosen.cwd}
            read={(number, job) => call("version_page", { id, version: chosen.id, number, job })}
          />
        </div>
      )}
    </Dialog>
  );
}

function describeSource({ source, before }: Version): string {
  if (source !== "undo") return t(`versions.${source}`);
  return before ? t("versions.before", { action: t(`action.${before}`) }) : t("versions.undoCopy");
}
