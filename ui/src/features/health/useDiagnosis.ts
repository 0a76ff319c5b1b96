import { useQuery } from "@tanstack/react-query";
import { runJob } from "@/api/jobs";
import { diagnosisQuery, HOME, overviewQuery } from "@/api/queries";
import { call } from "@/api/shell";
import { refreshHome } from "@/api/updates";

/** The watcher sees neither project folders nor DSH's settings, so an open screen looks again. */
const WATCHFUL = { refetchInterval: 5_000, refetchOnMount: "always" } as const;

/** Waits for the list, since the doctor would otherwise read every log a second time. */
export function useDiagnosis({ watchful = false } = {}) {
  const enabled = !useQuery(overviewQuery).isPending;
  return useQuery({ ...diagnosisQuery, enabled, ...(watchful && WATCHFUL) });
}

/** Reads every log anew, once, since a disk can spoil one without any sign that the watcher sees. */
export function useThoroughCheck() {
  useQuery({
    queryKey: [...HOME, "thorough-check"],
    queryFn: async ({ signal }) => {
      await runJob("scan", (job) => call("doctor", { ids: [], job }), signal);
      await refreshHome();
      return true;
    },
    gcTime: 0,
  });
}
