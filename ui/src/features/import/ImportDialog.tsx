import "./import.css";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import type { ImportRequest } from "@/api/generated/ImportRequest";
import type { Preview } from "@/api/generated/Preview";
import { Checkbox } from "@/components/Checkbox";
import { Segments } from "@/components/Segments";
import { principals } from "@/features/changes/describe";
import { PlanDialog } from "@/features/changes/PlanDialog";
import { MaskingChoice } from "@/features/export/MaskingChoice";
import { FolderChoice } from "./FolderChoice";

export function ImportDialog(props: { initial: ImportRequest; replanned?: boolean }) {
  const { t, i18n } = useTranslation();
  const [asked, setAsked] = useState(props.initial);
  const count = ({ sessions }: Preview) =>
    t("count.sessions", { count: principals(sessions).length });
  return (
    <PlanDialog
      request={{ action: "import", ...asked, language: i18n.language === "en" ? "en" : "zh" }}
      title={t("import.title")}
      lead={t("import.lead")}
      confirmLabel={(preview) => t("import.confirm", { what: count(preview) })}
      replanned={props.replanned}
      again={<ImportDialog initial={asked} replanned />}
    >
      {(preview) => (
        <Options
          asked={asked}
          preview={preview}
          onChange={(change) => setAsked({ ...asked, ...change })}
        />
      )}
    </PlanDialog>
  );
}

interface OptionsProps {
  asked: ImportRequest;
  preview: Preview;
  onChange: (change: Partial<ImportRequest>) => void;
}

/** Each choice appears only when what was brought gives it a meaning. */
function Options({ asked, preview, onChange }: OptionsProps) {
  const { t } = useTranslation();
  const { workspace, fallback, duplicates, files, masking, keepOriginals } = asked;
  const skips = (code: string) => preview.skipped.some(({ reason }) => reason === code);
  const asksFallback = workspace === null && (fallback !== null || skips("workspace-needed"));
  const asksGrown = duplicates === "append" || skips("chat-grown");
  const asksCopies = duplicates === "copy" || skips("duplicate") || skips("chat-diverged");
  const asksFiles = files || preview.notes.some(({ code }) => code === "files-not-asked");
  const asks = asksFallback || asksGrown || asksCopies || asksFiles;
  if (preview.sessions.length === 0 && workspace === null && !asks) return null;
  // The id of another tool's chat starts with that tool's name.
  const hasChats = preview.sessions.some(({ sourceId }) => sourceId?.includes(":"));
  const areChats = hasChats || asksGrown || asked.only !== null || asked.links.length > 0;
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
      {areChats && (asksGrown || asksCopies) && (
        <Segments
          label={t("import.duplicates")}
          value={duplicates}
          options={(["skip", "append", "copy"] as const).map((each) => [
            each,
            t(`import.duplicate.${each}`),
          ])}
          onChange={(duplicates) => onChange({ duplicates })}
        />
      )}
      {!areChats && asksCopies && (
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
      {areChats && (
        <>
          <MaskingChoice
            value={masking}
            hint={t("import.maskHint")}
            onChange={(masking) => onChange({ masking })}
          />
          <Checkbox
            label={t("import.keepOriginals")}
            hint={t("import.keepOriginalsHint")}
            checked={keepOriginals}
            onChange={(keepOriginals) => onChange({ keepOriginals })}
          />
        </>
      )}
    </div>
  );
}
