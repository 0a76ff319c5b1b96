import { useQuery } from "@tanstack/react-query";
import { diagnosisQuery, overviewQuery } from "@/api/queries";

/** The watcher sees neither project folders nor DSH's settings, so an open screen looks again. */
const WATCHFUL = { refetchInterval: 5_000, refetchOnMount: "always" } as const;

/** Waits for the list, since the doctor would otherwise read every log a second time. */
export function useDiagnosis({ watchful = false } = {}) {
  const enabled = !useQuery(overviewQuery).isPending;
  return useQuery({ ...diagnosisQuery, enabled, ...(watchful && WATCHFUL) });
}
