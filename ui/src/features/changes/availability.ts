import type { Session } from "@/api/generated/Session";

export type Obstacle = "held" | "busy" | "subagent" | "archived" | "damaged" | "newer";

const APPLIES: Record<Obstacle, (session: Session) => boolean> = {
  held: ({ held }) => held,
  busy: ({ activity }) => activity !== null && activity !== "idle",
  subagent: ({ kind }) => kind === "subagent",
  archived: ({ archived }) => archived,
  damaged: ({ repairable, trouble }) => repairable && trouble !== null,
  newer: ({ formatAge }) => formatAge === "newer",
};

/**
 * Why an action is not worth trying on any of `sessions`. The core has the last word: if one of
 * them is clear the action runs, and the rest are reported as left out.
 */
export function obstacle(
  sessions: Session[],
  obstacles: readonly Obstacle[],
): Obstacle | undefined {
  const found = sessions.map((session) => obstacles.find((name) => APPLIES[name](session)));
  return found.every(Boolean) ? found[0] : undefined;
}
