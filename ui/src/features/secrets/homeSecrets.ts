import { create } from "zustand";
import { runJob } from "@/api/jobs";
import { call } from "@/api/shell";
import { type Spellings, spellingsOf } from "./spellings";

/** The secrets of the open home. Any session may repeat one with nothing to give it away. */
export const useHomeSecrets = create<{ values: string[]; spellings: Spellings | null }>(() => ({
  values: [],
  spellings: null,
}));

/** Adds those of the sessions `ids`, or with none those of the whole home. */
export async function learnSecrets(ids: string[]) {
  const found = await runJob("scan", (job) => call("known_secrets", { ids, job }));
  const known = useHomeSecrets.getState().values;
  const values = [...new Set([...known, ...found])];
  if (values.length > known.length) {
    useHomeSecrets.setState({ values, spellings: spellingsOf(values) });
  }
}

/** Those of `spellings` that stand in any text of `data`. */
export function secretsWithin(data: unknown, spellings: Spellings | null): string[] {
  if (!spellings || data === undefined) return [];
  const texts = new Set(JSON.stringify(data).match(spellings.pattern));
  return [...texts].flatMap((text) => spellings.byText.get(text)?.value ?? []);
}
