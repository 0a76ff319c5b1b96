import { t } from "i18next";
import type { HomeFolder } from "@/api/generated/HomeFolder";
import { facts } from "@/i18n/format";

/** Whose it is comes first, since a long path is cut at its end. */
export function describeHome({ label, app, readOnly }: HomeFolder): string {
  return facts(app && t(`homeApp.${app}`), readOnly && t("readOnly.label"), label);
}
