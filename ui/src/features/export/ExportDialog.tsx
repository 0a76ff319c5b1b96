import "./export.css";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { t } from "i18next";
import { Lock } from "lucide-react";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import type { ExportOptions } from "@/api/generated/ExportOptions";
import type { Format } from "@/api/generated/Format";
import type { Selection } from "@/api/generated/Selection";
import type { Subject } from "@/api/generated/Subject";
import { runJob } from "@/api/jobs";
import { HOME, queryClient, startupQuery } from "@/api/queries";
import { call } from "@/api/shell";
import { Button } from "@/components/Button";
import { Checkbox } from "@/components/Checkbox";
import { Choice } from "@/components/Choice";
import { closeDialog, Dialog } from "@/components/Dialog";
import { Notice } from "@/components/Notice";
import { Segments } from "@/components/Segments";
import { Failed } from "@/components/States";
import { FileLists } from "@/features/changes/FileLists";
import { Remarks } from "@/features/changes/Remarks";
import { report } from "@/features/changes/report";
import { formatBytes, nameSessions } from "@/i18n/format";
import { MaskingChoice, MaskingNotice } from "./MaskingChoice";

const FORMATS: Format[] = ["zip", "markdown", "html", "text", "json", "jsonl"];
const MODES = ["full", "compressed", "compact"] as const;

export function ExportDialog({ selection }: { selection: Selection }) {
  const { t, i18n } = useTranslation();
  const [options, setOptions] = useState<ExportOptions>({
    format: "zip",
    mode: queryClient.getQueryData(startupQuery.queryKey)?.settings.exportMode ?? null,
    attachments: true,
    subagents: true,
    files: false,
    masking: "secrets",
    language: i18n.language === "en" ? "en" : "zh",
  });
  const change = (change: Partial<ExportOptions>) => setOptions({ ...options, ...change });
  const query = useQuery({
    queryKey: [...HOME, "export", selection, options],
    queryFn: ({ signal }) =>
      runJob("preview", (job) => call("preview_export", { selection, options, job }), signal),
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  const { format, masking } = options;
  const preview = query.data;
  const isZip = format === "zip";
  return (
    <Dialog
      title={
        preview ? t("export.title", { what: nameChosen(selection, preview) }) : t("export.titleAny")
      }
      size="wide"
      confirm={
        <Button
          tone="primary"
          disabled={query.isError}
          onClick={() => saveExport(selection, options)}
        >
          {t("export.confirm")}
        </Button>
      }
    >
      <div className="export-format">
        <Segments<Format>
          label={t("export.format")}
          value={format}
          options={FORMATS.map((name) => [name, t(`export.formats.${name}`)])}
          onChange={(format) => change({ format })}
        />
      </div>
      <fieldset className="choices">
        <legend>{t("export.keep")}</legend>
        {MODES.map((name) => (
          <Choice
            key={name}
            group="export"
            label={t(`export.mode.${name}`)}
            hint={t(`export.modeHint.${name}`)}
            checked={(options.mode ?? "full") === name}
            onChoose={() => change({ mode: name === "full" ? null : name })}
          >
            <span className="export-size" aria-busy={query.isFetching}>
              {preview?.isEstimate && "≈ "}
              {preview ? formatBytes(preview.sizes[name]) : "…"}
            </span>
          </Choice>
        ))}
      </fieldset>
      <div className="export-parts">
        <Checkbox
          label={t("export.subagents")}
          checked={options.subagents}
          onChange={(subagents) => change({ subagents })}
        />
        {format !== "markdown" && format !== "text" && (
          <Checkbox
            label={t(isZip ? "export.attachments" : "export.images")}
            checked={options.attachments}
            onChange={(attachments) => change({ attachments })}
          />
        )}
        {isZip && (
          <Checkbox
            label={t("export.files")}
            checked={options.files}
            onChange={(files) => change({ files })}
          />
        )}
      </div>
      {isZip ? (
        <Notice icon={Lock}>{t("export.exact")}</Notice>
      ) : (
        <>
          <MaskingChoice
            value={masking}
            hint={t("export.secretsHint")}
            onChange={(masking) => change({ masking })}
          />
          <MaskingNotice
            masking={masking}
            masked={query.isFetching ? undefined : preview?.masked}
          />
        </>
      )}
      {query.isError && <Failed error={query.error} retry={query.refetch} />}
      {preview && <FileLists folders={preview.files} />}
      {preview && <Remarks skipped={preview.skipped} notes={preview.notes} />}
    </Dialog>
  );
}

/** Without the subagents that only come along. */
function nameChosen(selection: Selection, { sessions }: { sessions: Subject[] }): string {
  const ids = selection.kind === "sessions" && new Set(selection.ids);
  return nameSessions(ids ? sessions.filter(({ id }) => ids.has(id)) : sessions);
}

export async function saveExport(selection: Selection, options: ExportOptions) {
  closeDialog();
  const exported = await runJob("export", (job) => call("export", { selection, options, job }));
  if (!exported) return;
  const { bytes, path } = exported;
  const message = t("outcome.exported", {
    what: nameChosen(selection, exported),
    size: formatBytes(bytes),
  });
  const reveal = { label: t("action.reveal"), run: () => call("reveal_export", { path }) };
  report({ message, actions: [reveal] }, exported);
}
