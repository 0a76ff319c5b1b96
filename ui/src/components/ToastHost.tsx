import { CircleAlert, X } from "lucide-react";
import { useEffect, useState } from "react";
import { useTranslation } from "react-i18next";
import { cancelJob, type Job, useJobs } from "@/api/jobs";
import { Button, IconButton } from "./Button";
import { ProgressBar } from "./States";
import { dismissToast, type Toast, useToasts } from "./toasts";

export function ToastHost() {
  const { t } = useTranslation();
  const { toasts } = useToasts();
  // Scans and previews show their progress in the place where their result will be.
  const jobs = useJobs().jobs.filter(({ kind }) => !["scan", "discover", "preview"].includes(kind));
  return (
    <section className="toasts" aria-label={t("common.notifications")} aria-live="polite">
      {toasts.map((toast) => (
        <Message key={toast.id} toast={toast} />
      ))}
      {jobs.map((job) => job.progress && <Working key={job.id} job={job} />)}
    </section>
  );
}

function Message({ toast: { id, message, hint, failed, actions = [] } }: { toast: Toast }) {
  const { t } = useTranslation();
  const [attended, setAttended] = useState(false);
  const lifetime = actions.length > 0 ? 10_000 : 4_000;
  useEffect(() => {
    if (failed || attended) return undefined;
    const timer = setTimeout(() => dismissToast(id), lifetime);
    return () => clearTimeout(timer);
  }, [id, failed, attended, lifetime]);

  return (
    <div
      className="toast"
      role="status"
      onPointerEnter={() => setAttended(true)}
      onPointerLeave={() => setAttended(false)}
      onFocus={() => setAttended(true)}
      onBlur={() => setAttended(false)}
    >
      {failed && <CircleAlert className="toast-failed" />}
      <p>
        {message}
        {hint && <small>{hint}</small>}
      </p>
      {actions.map(({ label, run }) => (
        <Button
          key={label}
          tone="link"
          onClick={() => {
            dismissToast(id);
            run();
          }}
        >
          {label}
        </Button>
      ))}
      <IconButton
        icon={X}
        tone="quiet"
        label={t("common.dismiss")}
        onClick={() => dismissToast(id)}
      />
    </div>
  );
}

function Working({ job }: { job: Job }) {
  const { t } = useTranslation();
  const label = t(`working.${job.kind}`);
  return (
    <div className="toast working after-a-moment">
      <p>{label}</p>
      <ProgressBar label={label} progress={job.progress} />
      <Button tone="link" onClick={() => cancelJob(job.id)}>
        {t("common.cancel")}
      </Button>
    </div>
  );
}
