import { lazy, Suspense } from "react";
import { TextWithSecrets } from "@/features/secrets/HiddenSecrets";
import { MOST_FORMULA_CHARACTERS, parseFormula } from "./formulaSyntax";
import { useNeedsSource } from "./useNeedsSource";

const Typeset = lazy(() => import("./Typeset"));

/** `written` has the marks around the formula, unless it is from a block of code. */
export function Formula({ written }: { written: string }) {
  const { tex, isDisplay } = parseFormula(written);
  const needsSource = useNeedsSource(written, MOST_FORMULA_CHARACTERS);
  const source = (
    <code>
      <TextWithSecrets text={written} />
    </code>
  );
  return (
    <span className={isDisplay ? "formula display" : "formula"}>
      {needsSource ? (
        source
      ) : (
        <Suspense fallback={source}>
          <Typeset key={written} tex={tex} isDisplay={isDisplay} source={source} />
        </Suspense>
      )}
    </span>
  );
}
