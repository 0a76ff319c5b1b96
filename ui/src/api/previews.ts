import { keepPreviousData, queryOptions } from "@tanstack/react-query";
import type { Preview } from "./generated/Preview";
import type { Request } from "./generated/Request";
import { runJob } from "./jobs";
import { HOME } from "./queries";
import { call } from "./shell";

/** The core keeps a plan, with the files that it has unpacked, until it is applied or discarded. */
export function discard(plan: string) {
  void call("discard", { plan });
}

/** A preview that is only looked at, and never applied. */
export async function glance(request: Request): Promise<Preview> {
  const preview = await runJob("preview", (job) => call("preview", { request, job }));
  discard(preview.plan);
  return preview;
}

export function previewQuery(request: Request) {
  return queryOptions({
    queryKey: [...HOME, "preview", request],
    queryFn: async ({ signal }) => {
      const preview = await runJob("preview", (job) => call("preview", { request, job }), signal);
      if (signal.aborted) discard(preview.plan);
      return preview;
    },
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
}
