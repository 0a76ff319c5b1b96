import { create } from "zustand";
import type { Action } from "./generated/Action";
import type { Progress } from "./generated/Progress";
import { call } from "./shell";

export type JobKind =
  Action | "export" | "backup" | "verify" | "link" | "open" | "scan" | "discover" | "preview";

export interface Job {
  id: number;
  kind: JobKind;
  /** Absent until the work starts, as while a save dialog is open. */
  progress?: Progress;
}

export const useJobs = create<{ jobs: Job[] }>(() => ({ jobs: [] }));

let lastId = 0;

/** Lists `work` in `useJobs` while it runs, and cancels it when `signal` aborts. */
export async function runJob<T>(
  kind: JobKind,
  work: (id: number) => Promise<T>,
  signal?: AbortSignal,
): Promise<T> {
  const id = ++lastId;
  const cancel = () => cancelJob(id);
  signal?.addEventListener("abort", cancel);
  changeJobs((jobs) => [...jobs, { id, kind }]);
  try {
    return await work(id);
  } finally {
    signal?.removeEventListener("abort", cancel);
    changeJobs((jobs) => jobs.filter((job) => job.id !== id));
  }
}

export function cancelJob(job: number) {
  void call("cancel", { job });
}

export function recordProgress(id: number, progress: Progress) {
  changeJobs((jobs) => jobs.map((job) => (job.id === id ? { ...job, progress } : job)));
}

function changeJobs(change: (jobs: Job[]) => Job[]) {
  useJobs.setState(({ jobs }) => ({ jobs: change(jobs) }));
}
