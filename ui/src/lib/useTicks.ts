import { useState } from "react";

/** Which rows of a list are ticked, and what ticks or unticks some. */
export function useTicks(initial: () => string[] = () => []) {
  const [ticks, setTicks] = useState<ReadonlySet<string>>(() => new Set(initial()));
  function tick(ids: string[], wanted: boolean) {
    const next = new Set(ticks);
    for (const id of ids) next[wanted ? "add" : "delete"](id);
    setTicks(next);
  }
  return [ticks, tick] as const;
}
