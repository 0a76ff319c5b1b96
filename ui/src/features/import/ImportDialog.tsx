import "./import.css";
import { t } from "i18next";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import type { Preview } from "@/api/generated/Preview";
import type { Request } from "@/api/generated/Request";
import { queryClient, startupQuery } from "@/api/queries";
import { call } from "@/api/shell";
import { Checkbox } from "@/components/Checkbox";
import { showDialog } from "@/components/Dialog";
import { showToast } from "@/components/toasts";
import { restoreFrom } from "@/features/backups/RestoreDialog";
import { principals } from "@/features/changes/describe";
import { PlanDialog } from "@/features/changes/PlanDialog";
import { FolderChoice } from "./FolderChoice";

type Import = Extract<Request, { action: "import" }>;

export async function pickAndImport() {
  await importFiles(await call("pick_archives", { title: t("import.pickTitle") }));
}

export async function pickFolderAndImport() {
  const folder = await call("pick_folder", { title: t("import.pickFolderTitle") });
  if (folder) await importFiles([folder]);
}

/** Backups are restored instead, unless they come with other files. */
export async function importFiles(paths: string[]) {
  if (paths.length === 0) return;
  const areBackups = await Promise.all(paths.map((path) => call("holds_backups", { path })));
  if (areBackups.every(Boolean)) return restoreFrom(paths);
  if (!queryClient.getQueryData(startupQuery.queryKey)?.home) {
    return showToast({ message: t("import.needsHome") });
  }
  const request: Import = {
    action: "import",
    paths,
    workspace: null,
    fallback: null,
    duplicates: "skip",
  };
  showDialog(<ImportDialog initial={request} />);
}

function ImportDialog({ initial, replanned }: { initial: Import; replanned?: boolean }) {
  const { t } = useTranslation();
  const [request, setRequest] = useState(initial);
  const count = ({ sessions }: Preview) =>
    t("count.sessions", { count: principals(sessions).length });
  return (
    <PlanDialog
      request={request}
      title={t("import.title")}
      lead={t("import.lead")}
      confirmLabel={(preview) => t("import.confirm", { what: count(preview) })}
      replanned={replanned}
      again={<ImportDialog initial={request} replanned />}
    >
      {(preview) => (
        <Options
          request={request}
          preview={preview}
          onChange={(change) => setRequest({ ...request, ...change })}
        />
      )}
    </PlanDialog>
  );
}

interface OptionsProps {
  request: Import;
  preview: Preview;
  onChange: (change: Partial<Import>) => void;
}

/** Each choice appears only when the archives give it a meaning. */
function Options({
  request: { workspace, fallback, duplicates, files = false },
  preview,
  onChange,
}: OptionsProps) {
  const { t } = useTranslation();
  const skips = (code: string) => preview.skipped.some(({ reason }) => reason === code);
  const asksFallback = workspace === null && (fallback !== null || skips("workspace-needed"));
  const asksCopies = duplicates === "copy" || skips("duplicate");
  const asksFiles = files || preview.notes.some(({ code }) => code === "files-not-asked");
  const asks = asksFallback || asksCopies || asksFiles;
  if (preview.sessions.length === 0 && workspace === null && !asks) return null;
  return (
    <div className="import-options">
      <FolderChoice
        label={t("import.workspace")}
        none={t("import.ownFolder")}
        value={workspace}
        onChange={(workspace) => onChange({ workspace })}
      />
      {asksFallback && (
        <FolderChoice
          label={t("import.fallback")}
          none={t("import.leaveOut")}
          value={fallback}
          onChange={(fallback) => onChange({ fallback })}
        />
      )}
      {asksCopies && (
        <Checkbox
          label={t("import.copyDuplicates")}
          checked={duplicates === "copy"}
          onChange={(copies) => onChange({ duplicates: copies ? "copy" : "skip" })}
        />
      )}
      {asksFiles && (
        <Checkbox
          label={t("files.bring")}
          hint={t("files.bringHint")}
          checked={files}
          onChange={(files) => onChange({ files })}
        />
      )}
    </div>
  );
}
