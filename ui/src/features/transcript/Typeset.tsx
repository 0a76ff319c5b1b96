import "katex/dist/katex.css";
import katex from "katex";
import { type ReactNode, useLayoutEffect, useRef, useState } from "react";

/** In ems. It keeps a `\rule` from covering the window. */
const LARGEST_SIZE = 20;

interface Props {
  tex: string;
  isDisplay: boolean;
  /** Shown if the TeX is not valid. */
  source: ReactNode;
}

export default function Typeset({ tex, isDisplay, source }: Props) {
  const element = useRef<HTMLSpanElement>(null);
  const [hasFailed, setFailed] = useState(false);
  useLayoutEffect(() => {
    if (!element.current) return;
    try {
      // The content security policy would refuse the `style` attributes of `renderToString`.
      katex.render(tex, element.current, {
        displayMode: isDisplay,
        maxSize: LARGEST_SIZE,
        strict: "ignore",
        trust: false,
      });
    } catch {
      setFailed(true);
    }
  }, [tex, isDisplay]);
  return hasFailed ? source : <span ref={element} className="typeset" />;
}
