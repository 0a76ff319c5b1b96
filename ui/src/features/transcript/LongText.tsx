import { type ReactNode, use, useState } from "react";
import { useTranslation } from "react-i18next";
import { Button } from "@/components/Button";
import { Revealed } from "./sought";

/** How much is shown after a match that lay beyond the limit. */
const AFTER_MATCH = 500;

interface Props {
  text: string;
  limit?: number;
  render: (text: string) => ReactNode;
}

/** Shows the start of a text, and more on request. One message can hold megabytes. */
export function LongText({ text, limit = 20_000, render }: Props) {
  const { t } = useTranslation();
  const [length, setLength] = useState(limit);
  const sought = use(Revealed);
  if (text.length <= length) return render(text);
  const matches = sought ? [...text.matchAll(sought.pattern)] : [];
  const match = sought && (matches[sought.nth] ?? matches.at(-1));
  const end = match ? match.index + match[0].length : 0;
  if (end > length) setLength(end + AFTER_MATCH);
  const shown = text.slice(0, length).replace(/[\uD800-\uDBFF]$/, "");
  return (
    <>
      {render(shown)}
      <p className="show-more">
        <Button tone="link" onClick={() => setLength(length * 5)}>
          {t("transcript.showMore", { count: text.length - shown.length })}
        </Button>
      </p>
    </>
  );
}
