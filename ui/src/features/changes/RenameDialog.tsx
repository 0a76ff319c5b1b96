import { useTranslation } from "react-i18next";
import type { Session } from "@/api/generated/Session";
import { TextDialog } from "@/components/TextDialog";
import { perform } from "./run";
import { objectToTitle } from "./titles";

export function RenameDialog({ session }: { session: Session }) {
  const { t } = useTranslation();
  return (
    <TextDialog
      title={t("rename.title")}
      label={t("rename.label")}
      confirmLabel={t("action.rename")}
      initial={session.title ?? ""}
      objection={objectToTitle}
      onConfirm={(title) => perform({ action: "rename", id: session.id, title })}
    />
  );
}
