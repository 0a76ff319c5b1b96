import { use } from "react";
import { KnownSecrets } from "@/features/secrets/HiddenSecrets";
import { holdsSecret } from "@/features/secrets/spellings";
import { Revealed } from "./sought";

/** Whether a formula or a diagram must stay text: a drawing can hide no secret, and mark no match. */
export function useNeedsSource(source: string, mostCharacters: number): boolean {
  const secrets = use(KnownSecrets);
  const sought = use(Revealed);
  if (source.length > mostCharacters || holdsSecret(source, secrets)) return true;
  return sought !== null && source.search(sought.pattern) >= 0;
}
