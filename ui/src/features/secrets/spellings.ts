/** The ways in which some secrets can stand in a text. */
export interface Spellings {
  /** Matches any of them, and captures it. */
  pattern: RegExp;
  byText: Map<string, Spelling>;
}

export interface Spelling {
  /** What a click shows. */
  shown: string;
  /** The whole secret. */
  value: string;
}

/** A shorter line of a private key, or a shorter start of a secret, could be any text. */
const SHORTEST_PART = 8;

export function spellingsOf(values: string[]): Spellings | null {
  const byText = new Map<string, Spelling>();
  for (const value of values) {
    const inJson = JSON.stringify(value).slice(1, -1);
    const lines = value.split(/\r?\n/).filter(({ length }) => length >= SHORTEST_PART);
    for (const shown of [...lines, inJson, value]) byText.set(shown, { shown, value });
  }
  return indexed(byText);
}

function indexed(byText: Map<string, Spelling>): Spellings | null {
  if (byText.size === 0) return null;
  const longestFirst = [...byText.keys()].sort((a, b) => b.length - a.length);
  const escaped = longestFirst.map((text) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  return { pattern: new RegExp(`(${escaped.join("|")})`, "g"), byText };
}

/** Plain parts and secrets, in order. A text that ends in `…` may end inside a secret. */
export function split(text: string, spellings: Spellings | null): (string | Spelling)[] {
  if (!spellings) return [text];
  const parts = text.split(spellings.pattern).map((part) => spellings.byText.get(part) ?? part);
  const last = parts.at(-1);
  if (typeof last !== "string" || !last.endsWith("…")) return parts;
  for (const [whole, { value }] of spellings.byText) {
    const start = last.lastIndexOf(whole.slice(0, SHORTEST_PART));
    const shown = last.slice(start, -1);
    if (start >= 0 && whole.startsWith(shown)) {
      return [...parts.slice(0, -1), last.slice(0, start), { shown, value }, "…"];
    }
  }
  return parts;
}

export function holdsSecret(text: string, spellings: Spellings | null): boolean {
  return spellings !== null && text.search(spellings.pattern) >= 0;
}

/** `at`, or the end of the secret that a cut there would split. */
export function cutAfterSecret(text: string, at: number, spellings: Spellings | null): number {
  for (const { index, 0: secret } of spellings ? text.matchAll(spellings.pattern) : []) {
    if (index >= at) break;
    if (index + secret.length > at) return index + secret.length;
  }
  return at;
}

/** Markdown would take a secret with a `*` or a `_` apart, so it is given a plain word instead. */
export function placeholdersFor(spellings: Spellings | null) {
  const texts = [...(spellings?.byText ?? [])];
  const words = new Map(texts.map(([text], index) => [text, `HiddenSecret${index}X`]));
  const placeholders = indexed(new Map(texts.map(([text, it]) => [words.get(text) ?? text, it])));
  const put = (text: string) =>
    spellings ? text.replace(spellings.pattern, (found) => words.get(found) ?? found) : text;
  return { placeholders, put };
}

/** `text` with the secrets in the place of their placeholders. */
export function revealed(text: string, spellings: Spellings | null): string {
  return split(text, spellings)
    .map((part) => (typeof part === "string" ? part : part.shown))
    .join("");
}
