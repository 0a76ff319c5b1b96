import { t } from "i18next";
import type { Session } from "@/api/generated/Session";
import type { ActionName } from "@/features/changes/actions";
import { whyReadOnly } from "./readOnly";

const ONLY_READ: ActionName[] = [
  "export",
  "copy-mention",
  "copy-id",
  "reveal",
  "related",
  "notes",
  "versions",
];
/** These change DSH's sidebar, and no session. */
const ONLY_MARK: ActionName[] = ["pin", "unpin", "archive", "unarchive"];

/** Why the home, or its SQLite store, allows an action on none of `sessions`. */
export function whyHomeBlocks(name: ActionName, sessions: Session[]): string | undefined {
  if (ONLY_READ.includes(name)) return undefined;
  const readOnly = whyReadOnly();
  if (readOnly || ONLY_MARK.includes(name)) return readOnly;
  const areInStore = sessions.length > 0 && sessions.every(({ inStore }) => inStore);
  return areInStore ? t("sqliteStore.blocked") : undefined;
}
