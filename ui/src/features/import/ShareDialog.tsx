import { useTranslation } from "react-i18next";
import { TextDialog } from "@/components/TextDialog";
import { previewImport } from "./bring";

export function ShareDialog() {
  const { t } = useTranslation();
  return (
    <TextDialog
      title={t("import.shareTitle")}
      lead={t("import.shareLead")}
      label={t("import.shareLabel")}
      confirmLabel={t("import.shareFetch")}
      onConfirm={(text) => previewImport({ links: text.trim().split(/\s+/) })}
    />
  );
}
