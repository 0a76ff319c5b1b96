import { Code } from "lucide-react";
import { useEffect, useState, useSyncExternalStore } from "react";
import { useTranslation } from "react-i18next";
import { IconButton } from "@/components/Button";
import { CodeBlock } from "./CodeBlock";
import { type Drawing, drawDiagram, MOST_DIAGRAM_CHARACTERS } from "./drawDiagram";
import { useNeedsSource } from "./useNeedsSource";

/** A block of Mermaid. It shows its source until it is drawn, and if it cannot be. */
export function Diagram({ code, wholeCode }: { code: string; wholeCode: () => string }) {
  const { t } = useTranslation();
  const needsSource = useNeedsSource(code, MOST_DIAGRAM_CHARACTERS);
  const isDark = useSyncExternalStore(watchTheme, isThemeDark, () => false);
  const [drawing, setDrawing] = useState<Drawing | null>(null);
  const [wantsSource, setWantsSource] = useState(false);
  useEffect(() => {
    if (needsSource) return undefined;
    let isWanted = true;
    void drawDiagram(code, isDark).then((drawn) => isWanted && setDrawing(drawn));
    return () => {
      isWanted = false;
    };
  }, [code, isDark, needsSource]);

  if (!drawing || needsSource) {
    return <CodeBlock code={code} language="mermaid" wholeCode={wholeCode} />;
  }
  const toggle = (
    <IconButton
      icon={Code}
      tone="quiet"
      small
      label={t("transcript.diagramSource")}
      aria-pressed={wantsSource}
      onClick={() => setWantsSource(!wantsSource)}
    />
  );
  return (
    <CodeBlock code={code} language="mermaid" wholeCode={wholeCode} buttons={toggle}>
      {!wantsSource && (
        <img
          className="diagram"
          src={drawing.url}
          width={drawing.width}
          alt={t("transcript.diagram")}
          draggable={false}
          onError={() => setDrawing(null)}
        />
      )}
    </CodeBlock>
  );
}

const isThemeDark = () => document.documentElement.dataset.theme === "dark";

function watchTheme(onChange: () => void) {
  const observer = new MutationObserver(onChange);
  observer.observe(document.documentElement, { attributeFilter: ["data-theme"] });
  return () => observer.disconnect();
}
