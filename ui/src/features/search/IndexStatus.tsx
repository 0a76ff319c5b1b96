import { useTranslation } from "react-i18next";
import { useJobs } from "@/api/jobs";
import { Button } from "@/components/Button";
import { Notice } from "@/components/Notice";
import { ProgressBar } from "@/components/States";
import { explain } from "@/i18n/explain";
import { updateIndex, useIndexing } from "./queries";

export function IndexProgress() {
  const { t } = useTranslation();
  const job = useIndexing((indexing) => indexing.job);
  const progress = useJobs(({ jobs }) => jobs.find(({ id }) => id === job)?.progress);
  if (!progress || progress.total === 0) return null;
  const { done, total } = progress;
  return (
    <div className="index-progress after-a-moment">
      <small className="clip">{t("search.indexing")}</small>
      <small>{t("search.indexed", { done, total })}</small>
      <ProgressBar label={t("search.indexing")} progress={progress} />
    </div>
  );
}

export function IndexFailure() {
  const { t } = useTranslation();
  const error = useIndexing((indexing) => indexing.error);
  if (!error) return null;
  const { message, hint } = explain(error);
  const retry = (
    <Button tone="link" onClick={updateIndex}>
      {t("common.retry")}
    </Button>
  );
  return (
    <Notice tone="warn" action={retry}>
      {message} {hint}
    </Notice>
  );
}
