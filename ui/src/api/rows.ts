import { create } from "zustand";
import type { Session } from "./generated/Session";
import { overviewQuery, queryClient } from "./queries";

/**
 * Whatever changes the overview has all of it counted and sorted again. So a row that has only
 * grown shows at once, but joins the overview after a pause that is longer in a larger home.
 */
const PAUSE_MS_PER_SESSION = 0.5;

const GROWING: ReadonlySet<string> = new Set(["turns", "bytes", "images", "updatedAt", "revision"]);

interface Growth {
  /** The revision of the overview's row, which may have been fetched again since. */
  since: string;
  row: Session;
}

const useGrowth = create<ReadonlyMap<string, Growth>>(() => new Map());

let joinedAt = -Infinity;
let timer: ReturnType<typeof setTimeout> | undefined;

/** A row of the overview, with all that DSH has added since. */
export function latest(row: Session, growth = useGrowth.getState()): Session {
  const grown = growth.get(row.id);
  return grown?.since === row.revision ? grown.row : row;
}

export function useLatest(row: Session | undefined): Session | undefined {
  return useGrowth((growth) => row && latest(row, growth));
}

/** `changed` has the overview's row and the new one, for each. */
export function updateRows(changed: [Session, Session][], homeSize: number) {
  if (!changed.every(([known, row]) => hasOnlyGrown(known, row))) {
    return join(changed.map(([, row]) => row));
  }
  const growth = changed.map(([known, row]) => [row.id, { since: known.revision, row }] as const);
  useGrowth.setState((earlier) => new Map([...earlier, ...growth]), true);
  timer ??= setTimeout(join, joinedAt + homeSize * PAUSE_MS_PER_SESSION - performance.now(), []);
}

function hasOnlyGrown(known: Session, row: Session): boolean {
  const before = new Map(Object.entries(known));
  const isKept = ([key, value]: [string, unknown]) => GROWING.has(key) || before.get(key) === value;
  return row.revision !== known.revision && Object.entries(row).every(isKept);
}

/** Takes all growth into the overview now, so that none can outlast what is fetched next. */
export function joinGrowth() {
  if (timer !== undefined) join([]);
}

function join(rows: Session[]) {
  clearTimeout(timer);
  [timer, joinedAt] = [undefined, performance.now()];
  const byId = new Map(rows.map((row) => [row.id, row]));
  const renew = (row: Session) => byId.get(row.id) ?? latest(row);
  queryClient.setQueryData(
    overviewQuery.queryKey,
    (overview) => overview && { ...overview, sessions: overview.sessions.map(renew) },
  );
  useGrowth.setState(new Map(), true);
}
