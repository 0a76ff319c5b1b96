import type { Affected } from "@/api/generated/Affected";
import type { Note } from "@/api/generated/Note";
import type { Preview } from "@/api/generated/Preview";
import { principals } from "./describe";

/** A repair of the home alone affects no session: these notes are all that shows of its work. */
const WORK_ON_THE_HOME: Note["code"][] = [
  "registry-rebuilt",
  "stale-entries-cleared",
  "set-aside",
  "original-in-trash",
  "attachments-restored",
  "new-workspace",
];

export function hasWork({ sessions, notes, files }: Preview): boolean {
  return (
    sessions.length > 0 ||
    files.some(({ files }) => files > 0) ||
    notes.some(({ code }) => WORK_ON_THE_HOME.includes(code))
  );
}

/** The rows of a preview. Those that lose something come first, since a long list is cut. */
export function shownSessions({ sessions }: Preview): Affected[] {
  const main = new Set(principals(sessions));
  return sessions
    .filter((session) => main.has(session) || session.repair !== null)
    .sort((a, b) => Number(losesSomething(b)) - Number(losesSomething(a)));
}

function losesSomething({ repair }: Affected): boolean {
  if (!repair) return false;
  const { messagesBefore, messagesAfter, turnsWithLoss, turnsUnverified } = repair;
  return messagesAfter < messagesBefore || turnsWithLoss.length + turnsUnverified.length > 0;
}

/** Whether a running DSH makes some of a change wait, or keeps it out. */
export function isHeldUp({ waits, skipped }: Pick<Preview, "waits" | "skipped">): boolean {
  return waits !== "nothing" || skipped.some(({ reason }) => reason === "session-held");
}
