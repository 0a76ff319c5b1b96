import { type ReactNode, use, useState } from "react";
import { useTranslation } from "react-i18next";
import { Button } from "@/components/Button";
import { KnownSecrets } from "@/features/secrets/HiddenSecrets";
import { cutAfterSecret } from "@/features/secrets/spellings";
import { Revealed } from "./sought";

/** How much is shown after a match that lay beyond the limit. */
const AFTER_MATCH = 500;

interface Props {
  text: string;
  limit?: number;
  isMarkdown?: boolean;
  render: (shown: string, whole: string) => ReactNode;
}

/** Shows the start of a text, and more on request. One message can hold megabytes. */
export function LongText({ text, limit = 20_000, isMarkdown = false, render }: Props) {
  const { t } = useTranslation();
  const [length, setLength] = useState(limit);
  const sought = use(Revealed);
  const secrets = use(KnownSecrets);
  if (text.length <= length) return render(text, text);
  const matches = sought ? [...text.matchAll(sought.pattern)] : [];
  const match = sought && (matches[sought.nth] ?? matches.at(-1));
  // A match that runs through Markdown's marks shows only once that is drawn.
  const isAnywhere = isMarkdown && sought !== null && matches.length <= sought.nth;
  const matchEnd = match ? match.index + match[0].length : 0;
  const end = isAnywhere ? text.length : matchEnd;
  if (end > length) setLength(end + AFTER_MATCH);
  const shown = text
    .slice(0, cutAfterSecret(text, length, secrets))
    .replace(/[\uD800-\uDBFF]$/, "");
  return (
    <>
      {render(shown, text)}
      <p className="show-more">
        <Button tone="link" onClick={() => setLength(length * 5)}>
          {t("transcript.showMore", { count: text.length - shown.length })}
        </Button>
      </p>
    </>
  );
}
