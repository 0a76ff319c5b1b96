import type { Affected } from "@/api/generated/Affected";
import type { Preview } from "@/api/generated/Preview";
import { describeSent, principals } from "./describe";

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
  return (
    messagesAfter < messagesBefore ||
    turnsWithLoss.length + turnsUnverified.length > 0 ||
    describeSent(repair.sent).length > 0
  );
}

/** Whether a running DSH makes some of a change wait, or keeps it out. */
export function isHeldUp({ waits, skipped }: Pick<Preview, "waits" | "skipped">): boolean {
  return waits !== "nothing" || skipped.some(({ reason }) => reason === "session-held");
}
