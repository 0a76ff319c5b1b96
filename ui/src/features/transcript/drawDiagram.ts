/** A longer diagram is shown as its source. */
export const MOST_DIAGRAM_CHARACTERS = 10_000;

export interface Drawing {
  url: string;
  width: number | undefined;
}

/** Mermaid's drawing as an image, which can run and load nothing. Null if the source is not valid. */
export async function drawDiagram(source: string, isDark: boolean): Promise<Drawing | null> {
  if (source.length > MOST_DIAGRAM_CHARACTERS) return null;
  try {
    const { default: mermaid } = await import("mermaid");
    const theme = isDark ? "dark" : "default";
    mermaid.initialize({ startOnLoad: false, securityLevel: "strict", theme });
    const { svg, width } = await mermaid.render("diagram", source);
    return { url: svgUrl(svg), width };
  } catch {
    return null;
  }
}

export function svgUrl(svg: string): string {
  return `data:image/svg+xml;charset=utf-8,${encodeURIComponent(svg)}`;
}
