import { useTranslation } from "react-i18next";
import type { Excerpt } from "@/api/generated/Excerpt";
import type { Span } from "@/api/generated/Span";

export function Marked({ spans }: { spans: Span[] }) {
  // biome-ignore lint/suspicious/noArrayIndexKey: spans repeat, and never move
  return spans.map(({ text, marked }, index) => (marked ? <mark key={index}>{text}</mark> : text));
}

export function ExcerptLine({ excerpt, index }: { excerpt: Excerpt; index: number }) {
  const { t } = useTranslation();
  return (
    <small className="excerpt" data-excerpt={index}>
      <span>{t(`search.saidBy.${excerpt.kind}`)}</span>
      <span className="clip">
        <Marked spans={excerpt.spans} />
      </span>
    </small>
  );
}
