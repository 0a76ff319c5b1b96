/** Where a transcript was left: the entry at the top of the view. */
export interface ReadingPlace {
  page: number;
  turn: number;
  key: string;
  /** How many pixels below the top of the view the entry starts. */
  offset: number;
}

const STORAGE_KEY = "reading-places";
const MOST_PLACES = 200;
/** Scrolling changes the place at every frame. */
const SAVE_AFTER_MS = 400;

/** By session, the one last read at the end. */
let places: Map<string, ReadingPlace> | undefined;
let saving: ReturnType<typeof setTimeout> | undefined;

export function readingPlace(session: string): ReadingPlace | undefined {
  places ??= load();
  return places.get(session);
}

/** Without a `place` it was read to its end, and opens there however much it has grown. */
export function keepReadingPlace(session: string, place: ReadingPlace | undefined) {
  places ??= load();
  if (!places.delete(session) && !place) return;
  if (place) places.set(session, place);
  clearTimeout(saving);
  saving = setTimeout(save, SAVE_AFTER_MS);
}

function save() {
  try {
    localStorage.setItem(STORAGE_KEY, JSON.stringify([...(places ?? [])].slice(-MOST_PLACES)));
  } catch {
    // On a full disk, the places last until the window closes.
  }
}

function load(): Map<string, ReadingPlace> {
  try {
    const stored = new Map<string, ReadingPlace>(
      JSON.parse(localStorage.getItem(STORAGE_KEY) ?? "[]"),
    );
    return new Map([...stored].filter(([, { page }]) => Number.isInteger(page) && page >= 0));
  } catch {
    return new Map();
  }
}
