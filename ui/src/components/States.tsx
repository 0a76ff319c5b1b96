import { CircleAlert, type LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import { useTranslation } from "react-i18next";
import type { Progress } from "@/api/generated/Progress";
import { type JobKind, useJobs } from "@/api/jobs";
import { explain } from "@/i18n/explain";
import { Button } from "./Button";

interface EmptyProps {
  icon: LucideIcon;
  title: string;
  hint?: string;
  children?: ReactNode;
}

export function Empty({ icon: Icon, title, hint, children }: EmptyProps) {
  return (
    <div className="state">
      <Icon />
      <strong>{title}</strong>
      {hint && <p>{hint}</p>}
      {children}
    </div>
  );
}

/** With `job`, shows how far the latest job of that kind has come. */
export function Loading({ job }: { job?: JobKind }) {
  const { t } = useTranslation();
  const progress = useJobs(({ jobs }) => jobs.findLast(({ kind }) => kind === job)?.progress);
  const label = job ? t(`working.${job}`) : t("common.loading");
  return (
    <div className="state after-a-moment" role="status" aria-busy>
      <p>{label}</p>
      <ProgressBar label={label} progress={progress} />
    </div>
  );
}

export function ProgressBar({ label, progress }: { label: string; progress?: Progress }) {
  const share = progress && progress.total > 1 ? progress.done / progress.total : undefined;
  return (
    <div
      className="progress"
      role="progressbar"
      aria-label={label}
      aria-valuemax={1}
      aria-valuenow={share}
    >
      <div style={share === undefined ? undefined : { width: `${share * 100}%` }} />
    </div>
  );
}

export function Failed({ error, retry }: { error: unknown; retry: () => void }) {
  const { t } = useTranslation();
  const { message, hint } = explain(error);
  return (
    <div className="state failed" role="alert">
      <CircleAlert />
      <strong>{message}</strong>
      <p>{hint}</p>
      <Button onClick={() => retry()}>{t("common.retry")}</Button>
    </div>
  );
}
