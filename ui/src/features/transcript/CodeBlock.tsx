import { Copy } from "lucide-react";
import { lazy, Suspense, use } from "react";
import { useTranslation } from "react-i18next";
import { call } from "@/api/shell";
import { IconButton } from "@/components/Button";
import { showToast } from "@/components/toasts";
import { KnownSecrets, TextWithSecrets } from "@/features/secrets/HiddenSecrets";
import { holdsSecret, revealed } from "@/features/secrets/spellings";

const Highlighted = lazy(() => import("./Highlighted"));

/** Colouring more characters than this would stall the window. */
const MOST_HIGHLIGHTED = 30_000;

interface Props {
  code: string;
  language?: string;
  /** What Copy takes, since `code` may be only the start of it. */
  wholeCode: () => string;
}

export function CodeBlock({ code, language, wholeCode }: Props) {
  const { t } = useTranslation();
  const secrets = use(KnownSecrets);
  // Colouring would take a secret apart.
  const isColoured = language && code.length <= MOST_HIGHLIGHTED && !holdsSecret(code, secrets);

  async function copy() {
    await call("copy_text", { text: revealed(wholeCode(), secrets) });
    showToast({ message: t("common.copied") });
  }

  return (
    <div className="code-block">
      <pre>
        {isColoured ? (
          <Suspense fallback={code}>
            <Highlighted code={code} language={language} />
          </Suspense>
        ) : (
          <TextWithSecrets text={code} />
        )}
      </pre>
      <IconButton icon={Copy} label={t("common.copy")} onClick={copy} />
    </div>
  );
}
