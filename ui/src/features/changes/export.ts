import { t } from "i18next";
import type { Selection } from "@/api/generated/Selection";
import { runJob } from "@/api/jobs";
import { call } from "@/api/shell";
import { formatBytes, nameSessions } from "@/i18n/format";
import { report } from "./report";

export async function exportSessions(selection: Selection) {
  const exported = await runJob("export", (job) => call("export", { selection, job }));
  if (!exported) return;
  const { sessions, bytes, path } = exported;
  const message = t("outcome.exported", { what: nameSessions(sessions), size: formatBytes(bytes) });
  const reveal = { label: t("action.reveal"), run: () => call("reveal_export", { path }) };
  report({ message, actions: [reveal] }, exported);
}
