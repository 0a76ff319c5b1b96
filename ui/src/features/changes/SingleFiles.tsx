import { File } from "lucide-react";
import { useTranslation } from "react-i18next";
import type { SingleFile } from "@/api/generated/SingleFile";
import { facts, formatBytes } from "@/i18n/format";
import { shortPath } from "@/lib/paths";
import { BatchList } from "./Remarks";

export function SingleFiles({ files }: { files: SingleFile[] }) {
  const { t } = useTranslation();
  if (files.length === 0) return null;
  const size = formatBytes(files.reduce((sum, { bytes }) => sum + bytes, 0));
  return (
    <>
      <small>{facts(t("cleanup.files", { count: files.length }), size)}</small>
      <BatchList items={files}>
        {({ path, bytes }) => (
          <li key={path}>
            <File />
            <div>
              <span className="clip" title={path}>
                {shortPath(path)}
              </span>
            </div>
            <small>{formatBytes(bytes)}</small>
          </li>
        )}
      </BatchList>
    </>
  );
}
