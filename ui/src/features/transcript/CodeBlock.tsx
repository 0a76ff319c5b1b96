import { Copy, WrapText } from "lucide-react";
import { lazy, type ReactNode, Suspense, use, useState } from "react";
import { useTranslation } from "react-i18next";
import { IconButton } from "@/components/Button";
import { copyText } from "@/components/clipboard";
import { KnownSecrets, TextWithSecrets } from "@/features/secrets/HiddenSecrets";
import { holdsSecret, revealed } from "@/features/secrets/spellings";
import { hasTerminalCodes, TerminalText, withoutTerminalCodes } from "./TerminalText";

const Highlighted = lazy(() => import("./Highlighted"));

/** Colouring more characters than this would stall the window. */
const MOST_HIGHLIGHTED = 30_000;

interface Props {
  code: string;
  language?: string;
  /** What heads it, in the place of its language. */
  label?: string;
  /** What Copy takes, since `code` may be only the start of it. */
  wholeCode: () => string;
  buttons?: ReactNode;
  /** Shown in the place of the code. */
  children?: ReactNode;
}

export function CodeBlock({ code, language, label, wholeCode, buttons, children }: Props) {
  const { t } = useTranslation();
  const secrets = use(KnownSecrets);
  const [wraps, setWraps] = useState(true);
  return (
    <div className="code-block">
      <div className="code-heading">
        <small className="clip">{label ?? language}</small>
        {buttons}
        {!children && (
          <IconButton
            icon={WrapText}
            tone="quiet"
            small
            label={t("transcript.wrap")}
            aria-pressed={wraps}
            onClick={() => setWraps(!wraps)}
          />
        )}
        <IconButton
          icon={Copy}
          tone="quiet"
          small
          label={t("common.copy")}
          onClick={() => copyText(withoutTerminalCodes(revealed(wholeCode(), secrets)))}
        />
      </div>
      {children || (
        <pre data-unwrapped={!wraps || undefined}>
          <Coloured code={code} language={language} />
        </pre>
      )}
    </div>
  );
}

function Coloured({ code, language }: Pick<Props, "code" | "language">) {
  const secrets = use(KnownSecrets);
  if (hasTerminalCodes(code)) return <TerminalText text={code} />;
  // Colouring would take a secret apart.
  if (!language || code.length > MOST_HIGHLIGHTED || holdsSecret(code, secrets)) {
    return <TextWithSecrets text={code} />;
  }
  return (
    <Suspense fallback={code}>
      <Highlighted code={code} language={language} />
    </Suspense>
  );
}
