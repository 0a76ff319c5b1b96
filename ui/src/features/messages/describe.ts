import { t } from "i18next";
import type { ContextChange } from "@/api/generated/ContextChange";

/** Such as "172K". Chinese users count tokens in K too. */
export function formatTokens(tokens: number): string {
  return tokens.toLocaleString("en", { notation: "compact" });
}

export function describeTokens({ tokensBefore, tokensAfter }: ContextChange): string {
  return t("context.change.tokens", {
    before: formatTokens(tokensBefore),
    after: formatTokens(tokensAfter),
  });
}

/** Which messages a change hides, shortens and shows. */
export function describeHiding(change: ContextChange): string {
  const counts = (["hidden", "shortened", "shown"] as const)
    .filter((kind) => change[kind] > 0)
    .map((kind) => t(`context.change.${kind}`, { count: change[kind] }));
  if (!change.turns) return counts.join(" ");
  const [first, last] = change.turns;
  const turns = t(first === last ? "context.change.turn" : "context.change.turns", { first, last });
  return [...counts, turns].join(" ");
}
