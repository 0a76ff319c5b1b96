import { Folder } from "lucide-react";
import { useTranslation } from "react-i18next";
import type { IncomingFiles } from "@/api/generated/IncomingFiles";
import type { ProjectFiles } from "@/api/generated/ProjectFiles";
import { facts, formatBytes } from "@/i18n/format";
import { shortPath } from "@/lib/paths";
import { BatchList } from "./Remarks";

type Files = ProjectFiles & Partial<IncomingFiles>;

/** The folders whose files go into an archive or come out of one. */
export function FileLists({ folders }: { folders: Files[] }) {
  return (
    <BatchList items={folders}>
      {(files) => (
        <li key={`${files.folder} ${files.files} ${files.existing}`}>
          <Folder />
          <div>
            <span className="selectable">{shortPath(files.folder)}</span>
            <FileSummary files={files} />
          </div>
        </li>
      )}
    </BatchList>
  );
}

export function FileSummary({ files }: { files: Files }) {
  const { t } = useTranslation();
  const { leftOut, leftOutCount, asks, existing = 0, isSetup } = files;
  if (asks) return <small>{t(`files.asks.${asks}`)}</small>;
  const lines = leftOut.map(({ path, reason }) => `${path} — ${t(`files.reason.${reason}`)}`);
  if (leftOutCount > lines.length)
    lines.push(t("count.more", { count: leftOutCount - lines.length }));
  return (
    <>
      <small>
        {facts(
          isSetup && t("files.setup"),
          t("files.count", { count: files.files }),
          formatBytes(files.bytes),
          existing > 0 && t("files.existing", { count: existing }),
        )}
      </small>
      {leftOutCount > 0 && (
        <details className="technical">
          <summary>{t("outcome.skipped", { count: leftOutCount })}</summary>
          <pre className="selectable">{lines.join("\n")}</pre>
        </details>
      )}
    </>
  );
}
