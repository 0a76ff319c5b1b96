import { t } from "i18next";
import type { ImportRequest } from "@/api/generated/ImportRequest";
import { runJob } from "@/api/jobs";
import { call } from "@/api/shell";
import { useView } from "@/app/view";
import { showDialog } from "@/components/Dialog";
import { restoreFrom } from "@/features/backups/RestoreDialog";
import { ensureHome } from "@/features/home/open";
import { ImportDialog } from "./ImportDialog";

const DEFAULTS: ImportRequest = {
  paths: [],
  links: [],
  only: null,
  workspace: null,
  fallback: null,
  duplicates: "skip",
  source: null,
  title: null,
  files: false,
  masking: "secrets",
  keepOriginals: false,
  language: "system",
};

export function previewImport(what: Partial<ImportRequest>) {
  showDialog(<ImportDialog initial={{ ...DEFAULTS, ...what }} />);
}

export async function pickAndImport() {
  await importFiles(await call("pick_archives", { title: t("import.pickTitle") }));
}

export async function pickFolderAndImport() {
  const folder = await call("pick_folder", { title: t("import.pickFolderTitle") });
  if (folder) await importFiles([folder]);
}

/** Backups are restored, and other tools' chats are listed to choose from, unless kinds are mixed. */
export async function importFiles(paths: string[]) {
  if (paths.length === 0) return;
  const allAre = async (test: (path: string) => Promise<boolean>) =>
    (await Promise.all(paths.map(test))).every(Boolean);
  if (await allAre((path) => call("holds_backups", { path }))) return restoreFrom(paths);
  await ensureHome();
  if (await allAre((path) => runJob("discover", (job) => call("holds_chats", { path, job })))) {
    useView.setState({ screen: "import", brought: paths });
    return;
  }
  previewImport({ paths });
}
