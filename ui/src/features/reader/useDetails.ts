import { useQuery } from "@tanstack/react-query";
import { useEffect, useState } from "react";
import type { Session } from "@/api/generated/Session";
import { detailsQuery } from "@/api/queries";

const LONG_TURNS = 300;
const PAUSE_MS = 3_000;

/**
 * The details hold an outline of every turn. For a long session they are not fetched again at each
 * write, but once DSH pauses, or the transcript finds that it has a new page.
 */
export function useDetails(session: Session) {
  const [settled, setSettled] = useState(session);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(session), PAUSE_MS);
    return () => clearTimeout(timer);
  }, [session]);
  return useQuery(detailsQuery(session.turns > LONG_TURNS ? settled : session));
}
