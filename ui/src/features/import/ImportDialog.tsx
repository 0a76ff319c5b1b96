import "./import.css";
import { useQuery } from "@tanstack/react-query";
import { t } from "i18next";
import { ChevronDown, FolderPlus } from "lucide-react";
import { useId, useState } from "react";
import { useTranslation } from "react-i18next";
import type { Preview } from "@/api/generated/Preview";
import type { Request } from "@/api/generated/Request";
import { overviewQuery, queryClient, startupQuery } from "@/api/queries";
import { call } from "@/api/shell";
import { showDialog } from "@/components/Dialog";
import { DropdownMenu } from "@/components/Menu";
import { showToast } from "@/components/toasts";
import { principals } from "@/features/changes/describe";
import { PlanDialog } from "@/features/changes/PlanDialog";
import { shortPath } from "@/lib/paths";

type Import = Extract<Request, { action: "import" }>;

export async function pickAndImport() {
  importFiles(await call("pick_archives", { title: t("import.pickTitle") }));
}

export function importFiles(paths: string[]) {
  if (paths.length === 0) return;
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
  request: { workspace, fallback, duplicates },
  preview,
  onChange,
}: OptionsProps) {
  const { t } = useTranslation();
  const skips = (code: string) => preview.skipped.some(({ reason }) => reason === code);
  const asksFallback = workspace === null && (fallback !== null || skips("workspace-needed"));
  const asksCopies = duplicates === "copy" || skips("duplicate");
  if (preview.sessions.length === 0 && workspace === null && !asksFallback && !asksCopies)
    return null;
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
        <label className="import-copies">
          <input
            type="checkbox"
            checked={duplicates === "copy"}
            onChange={({ target }) => onChange({ duplicates: target.checked ? "copy" : "skip" })}
          />
          {t("import.copyDuplicates")}
        </label>
      )}
    </div>
  );
}

interface FolderChoiceProps {
  label: string;
  /** What choosing no folder means. */
  none: string;
  value: string | null;
  onChange: (folder: string | null) => void;
}

function FolderChoice({ label, none, value, onChange }: FolderChoiceProps) {
  const { t } = useTranslation();
  const id = useId();
  const workspaces = useQuery(overviewQuery).data?.workspaces ?? [];

  async function pickFolder() {
    const folder = await call("pick_folder", { title: t("move.chooseTitle") });
    if (folder) onChange(folder);
  }

  const groups = () => [
    [{ label: none, checked: value === null, run: () => onChange(null) }],
    workspaces
      .filter(({ missing }) => !missing)
      .map(({ path }) => ({
        label: shortPath(path),
        checked: value === path,
        run: () => onChange(path),
      })),
    [{ label: t("move.other"), icon: FolderPlus, run: pickFolder }],
  ];
  return (
    <>
      <label htmlFor={id}>{label}</label>
      <DropdownMenu groups={groups} align="start">
        <button id={id} type="button" className="field">
          <span className="clip">{value === null ? none : shortPath(value)}</span>
          <ChevronDown />
        </button>
      </DropdownMenu>
    </>
  );
}
