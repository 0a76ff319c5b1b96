import { useQuery } from "@tanstack/react-query";
import type { Session } from "@/api/generated/Session";
import { overviewQuery } from "@/api/queries";
import { useLatest } from "@/api/rows";

/** Undefined if the home has no such session. */
export function useSession(id: string | null): Session | undefined {
  const { data } = useQuery({
    ...overviewQuery,
    select: ({ sessions }) => sessions.find((session) => session.id === id),
  });
  return useLatest(data);
}
