/** The titles of the sessions that failures and notices have named. Those know only ids. */
const titles = new Map<string, string | null>();

/** The fields in which a failure or a notice names a session. */
const ID_FIELDS = ["id", "existing", "session"];
const MOST_LOOKED_UP = 500;

type Titled = { id: string; title: string | null };

export function knownTitle(id: string): string | null | undefined {
  return titles.get(id);
}

/** Learns the titles of the sessions that the failures and notices in `reply` name. */
export async function learnTitles(reply: unknown, lookUp: (ids: string[]) => Promise<Titled[]>) {
  const named = new Set<string>();
  // A session that has just left the home has its title only in the reply itself.
  const found = new Map<unknown, string | null>();
  function visit(value: unknown) {
    if (typeof value !== "object" || value === null) return;
    for (const [field, inner] of Object.entries(value)) {
      if (typeof inner !== "string") visit(inner);
      else if ("code" in value && ID_FIELDS.includes(field)) named.add(inner);
      else if (field === "title" && "id" in value) found.set(value.id, inner);
    }
  }
  visit(reply);
  if (named.size === 0) return;
  const ids = [...named].slice(0, MOST_LOOKED_UP);
  // Without titles, the sentences show ids.
  for (const { id, title } of await lookUp(ids).catch(() => [])) found.set(id, title);
  for (const id of ids) titles.set(id, found.get(id) ?? null);
}
