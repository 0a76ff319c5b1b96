import { t } from "i18next";

/** DSH cuts a title there. */
const MOST_BYTES = 80;

export function objectToTitle(text: string): string | undefined {
  const bytes = new TextEncoder().encode(text.trim().replace(/\s+/g, " ")).length;
  return bytes > MOST_BYTES ? t("rename.tooLong") : undefined;
}
