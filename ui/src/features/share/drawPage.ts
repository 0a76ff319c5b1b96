import { drawDiagram, svgUrl } from "@/features/transcript/drawDiagram";

const WIDTH = 808;
/** In pixels. Web views refuse a larger canvas. */
const TALLEST = 16_000;
/** For sharp text on any screen, while the image stays within `TALLEST`. */
const SCALE = 2;
/** No page of more characters would fit, and laying it out would stall the window. */
const MOST_CHARACTERS = 20_000_000;

/** An image has one look, and nothing in it scrolls or unfolds. */
const IMAGE_STYLE = `
  :root { color-scheme: light; }
  body { display: flow-root; margin: 0; color: #0f1115; }
  article { margin: 0; }
  table { width: auto; font-size: 13px; overflow-wrap: anywhere; }
  .table { overflow: hidden; }
  .diagram { display: block; margin: 12px auto; }`;

/** A PNG of an HTML export, as a `data:` address. Null if the page is too long for one. */
export async function drawPage(html: string): Promise<string | null> {
  if (html.length > MOST_CHARACTERS) return null;
  const [, head = "", rest = ""] = /<style>(.*?)<\/style>(.*)/s.exec(html) ?? [];
  const css = head + IMAGE_STYLE;
  const { body } = new DOMParser().parseFromString(rest, "text/html");
  for (const fold of body.querySelectorAll("details")) fold.open = true;
  await drawDiagrams(body);
  const height = await measure(body, css);
  if (height > TALLEST) return null;

  const image = new Image();
  image.src = svgUrl(
    `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${height}">` +
      `<style><![CDATA[${css}]]></style>` +
      `<foreignObject width="100%" height="100%">${asXml(body)}</foreignObject></svg>`,
  );
  await image.decode();
  return paint(image, height);
}

async function drawDiagrams(body: HTMLElement) {
  for (const block of body.querySelectorAll("pre[data-label=mermaid]")) {
    const drawing = await drawDiagram(block.textContent, false);
    if (!drawing) continue;
    const image = Object.assign(new Image(), { src: drawing.url, className: "diagram" });
    if (drawing.width) image.width = drawing.width;
    block.replaceWith(image);
  }
}

/** Lays the page out where it is not seen, and where the window's styles do not reach it. */
async function measure(body: HTMLElement, css: string): Promise<number> {
  const host = Object.assign(document.createElement("div"), { inert: true });
  host.style.cssText = `all: initial; position: fixed; visibility: hidden; width: ${WIDTH}px`;
  const [shadow, sheet] = [host.attachShadow({ mode: "open" }), new CSSStyleSheet()];
  sheet.replaceSync(css);
  shadow.adoptedStyleSheets = [sheet];
  shadow.append(body);
  document.body.append(host);
  await Promise.allSettled(Array.from(body.querySelectorAll("img"), (image) => image.decode()));
  const height = host.offsetHeight;
  host.remove();
  return height;
}

/** XML has no way to write most control characters. */
function asXml(body: HTMLElement): string {
  return new XMLSerializer().serializeToString(body).replace(/[^\P{Cc}\t\n]|[\ufffe\uffff]/gu, "");
}

function paint(image: HTMLImageElement, height: number): string | null {
  const scale = Math.min(SCALE, TALLEST / height);
  const size = { width: Math.floor(WIDTH * scale), height: Math.floor(height * scale) };
  const canvas = Object.assign(document.createElement("canvas"), size);
  const context = canvas.getContext("2d");
  if (!context) return null;
  context.fillStyle = "#fff";
  context.fillRect(0, 0, size.width, size.height);
  context.drawImage(image, 0, 0, size.width, size.height);
  return canvas.toDataURL("image/png");
}
