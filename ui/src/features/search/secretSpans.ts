import type { Span } from "@/api/generated/Span";
import { type Spellings, split } from "@/features/secrets/spellings";

/** `spans`, cut where a secret starts or ends. A secret may run through several. */
export function withSecretsApart(spans: Span[], spellings: Spellings | null): Span[] {
  const [left, cut] = [[...spans], [] as Span[]];
  for (const part of split(spans.map(({ text }) => text).join(""), spellings)) {
    const isSecret = typeof part !== "string";
    let length = (isSecret ? part.shown : part).length;
    while (length > 0) {
      const span = left.shift();
      if (!span) break;
      cut.push({ ...span, text: span.text.slice(0, length), secret: isSecret || !!span.secret });
      if (span.text.length > length) left.unshift({ ...span, text: span.text.slice(length) });
      length -= span.text.length;
    }
  }
  return cut;
}
