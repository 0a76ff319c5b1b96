import { Copy } from "lucide-react";
import { lazy, Suspense } from "react";
import { useTranslation } from "react-i18next";
import { call } from "@/api/shell";
import { IconButton } from "@/components/Button";
import { showToast } from "@/components/toasts";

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

  async function copy() {
    await call("copy_text", { text: wholeCode() });
    showToast({ message: t("common.copied") });
  }

  return (
    <div className="code-block">
      <pre>
        {language && code.length <= MOST_HIGHLIGHTED ? (
          <Suspense fallback={code}>
            <Highlighted code={code} language={language} />
          </Suspense>
        ) : (
          code
        )}
      </pre>
      <IconButton icon={Copy} label={t("common.copy")} onClick={copy} />
    </div>
  );
}
