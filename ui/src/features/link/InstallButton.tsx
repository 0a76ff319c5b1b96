import { useQuery } from "@tanstack/react-query";
import { useJobs } from "@/api/jobs";
import { overviewQuery } from "@/api/queries";
import { Button } from "@/components/Button";
import { whyReadOnly } from "@/features/home/readOnly";
import { installLabel, installLink, type LinkState } from "./install";

export function useLinkState(): LinkState | undefined {
  return useQuery({ ...overviewQuery, select: ({ link, dsh }) => ({ link, dsh }) }).data;
}

/** Nothing if the link is installed and up to date. */
export function InstallButton({ onConnected }: { onConnected?: () => unknown }) {
  const state = useLinkState();
  const isBusy = useJobs(({ jobs }) => jobs.some(({ kind }) => kind === "link"));
  const label = state && installLabel(state);
  if (!label) return null;
  return (
    <Button
      disabled={isBusy}
      blocked={whyReadOnly()}
      onClick={async () => (await installLink()) && onConnected?.()}
    >
      {label}
    </Button>
  );
}
