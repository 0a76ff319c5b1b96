import { type ReactNode, useState } from "react";
import { useTranslation } from "react-i18next";
import { Button } from "@/components/Button";

interface Props {
  text: string;
  limit?: number;
  render: (text: string) => ReactNode;
}

/** Shows the start of a text, and more on request. One message can hold megabytes. */
export function LongText({ text, limit = 20_000, render }: Props) {
  const { t } = useTranslation();
  const [length, setLength] = useState(limit);
  if (text.length <= length) return render(text);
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
