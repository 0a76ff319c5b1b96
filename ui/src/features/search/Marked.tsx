import { useTranslation } from "react-i18next";
import type { Excerpt } from "@/api/generated/Excerpt";
import type { Span } from "@/api/generated/Span";
import { HiddenSecret } from "@/features/secrets/HiddenSecrets";
import { useHomeSecrets } from "@/features/secrets/homeSecrets";
import { withSecretsApart } from "./secretSpans";

export function Marked({ spans }: { spans: Span[] }) {
  // biome-ignore lint/suspicious/noArrayIndexKey: spans repeat, and never move
  return spans.map(({ text, marked }, index) => (marked ? <mark key={index}>{text}</mark> : text));
}

/** The spans of one secret are hidden together, though only some of them may match. */
function MarkedWithSecrets({ spans }: { spans: Span[] }) {
  const ofHome = useHomeSecrets((home) => home.spellings);
  const runs: Span[][] = [];
  for (const span of withSecretsApart(spans, ofHome)) {
    const last = runs.at(-1);
    if (last && last[0]?.secret === span.secret) last.push(span);
    else runs.push([span]);
  }
  return runs.map((run, index) => {
    const key = `${index} ${run[0]?.text}`;
    const marked = <Marked key={key} spans={run} />;
    return run[0]?.secret ? <HiddenSecret key={key}>{marked}</HiddenSecret> : marked;
  });
}

export function ExcerptLine({ excerpt, index }: { excerpt: Excerpt; index: number }) {
  const { t } = useTranslation();
  return (
    <small className="excerpt" data-excerpt={index}>
      <span>{t(`search.saidBy.${excerpt.kind}`)}</span>
      <span className="clip">
        <MarkedWithSecrets spans={excerpt.spans} />
      </span>
    </small>
  );
}
