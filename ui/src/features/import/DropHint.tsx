import "./import.css";
import { Download } from "lucide-react";
import { useTranslation } from "react-i18next";
import { create } from "zustand";
import { Empty } from "@/components/States";

/** Whether files from the desktop are being dragged over the window. */
export const useFilesHover = create<boolean>(() => false);

export function DropHint() {
  const { t } = useTranslation();
  if (!useFilesHover()) return null;
  return (
    <div className="drop-hint">
      <Empty icon={Download} title={t("import.drop")} hint={t("import.dropHint")} />
    </div>
  );
}
