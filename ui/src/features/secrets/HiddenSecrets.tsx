import "./secrets.css";
import { Eraser } from "lucide-react";
import { createContext, type MouseEvent, type ReactNode, use, useMemo, useState } from "react";
import { useTranslation } from "react-i18next";
import { IconButton } from "@/components/Button";
import { whyReadOnly } from "@/features/home/readOnly";
import { showEraseSecret } from "./EraseSecretDialog";
import { secretsWithin, useHomeSecrets } from "./homeSecrets";
import { type Spellings, spellingsOf, split } from "./spellings";

export const KnownSecrets = createContext<Spellings | null>(null);

interface HidingProps {
  values: string[];
  /** What the children show. The secrets of the home that it repeats are hidden too. */
  data?: unknown;
  children: ReactNode;
}

/** Within it, `TextWithSecrets` hides these `values`. */
export function HidingSecrets({ values, data, children }: HidingProps) {
  const ofHome = useHomeSecrets((home) => home.spellings);
  const repeated = useMemo(() => JSON.stringify(secretsWithin(data, ofHome)), [data, ofHome]);
  // It depends on the text of that list, so a new message that adds no secret redraws no other.
  const spellings = useMemo(
    () => spellingsOf([...values, ...(JSON.parse(repeated) as string[])]),
    [values, repeated],
  );
  return <KnownSecrets value={spellings}>{children}</KnownSecrets>;
}

export function TextWithSecrets({ text }: { text: string }) {
  return split(text, use(KnownSecrets)).map((part, index) =>
    typeof part === "string" ? (
      part
    ) : (
      // biome-ignore lint/suspicious/noArrayIndexKey: secrets repeat, and never move
      <HiddenSecret key={index} value={part.value}>
        {part.shown}
      </HiddenSecret>
    ),
  );
}

/** Its children are not in the page until it is clicked. With its `value`, it can then be erased. */
export function HiddenSecret({ value, children }: { value?: string; children: ReactNode }) {
  const { t } = useTranslation();
  const [isShown, setShown] = useState(false);
  // It may lie in a row, a link or a fold, which must not take the click.
  const alone = (run: () => void) => (event: MouseEvent) => {
    event.preventDefault();
    event.stopPropagation();
    run();
  };
  if (!isShown) {
    return (
      <button
        type="button"
        className="secret"
        aria-label={t("secrets.show")}
        title={t("secrets.show")}
        onClick={alone(() => setShown(true))}
      >
        ••••••••
      </button>
    );
  }
  return (
    <span className="secret">
      {children}
      {value !== undefined && (
        <IconButton
          icon={Eraser}
          label={t("secrets.erase")}
          blocked={whyReadOnly()}
          onClick={alone(() => showEraseSecret({ text: value }))}
        />
      )}
    </span>
  );
}
