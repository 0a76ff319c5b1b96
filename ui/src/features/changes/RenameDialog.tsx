import { type KeyboardEvent, useState } from "react";
import { useTranslation } from "react-i18next";
import type { Session } from "@/api/generated/Session";
import { Button } from "@/components/Button";
import { closeDialog, Dialog } from "@/components/Dialog";
import { isComposing } from "@/lib/keys";
import { perform } from "./run";

export function RenameDialog({ session }: { session: Session }) {
  const { t } = useTranslation();
  const [title, setTitle] = useState(session.title ?? "");
  const isBlank = title.trim() === "";

  function rename() {
    closeDialog();
    if (title !== session.title) void perform({ action: "rename", id: session.id, title });
  }

  function onKeyDown(event: KeyboardEvent) {
    if (event.key !== "Enter" || isComposing(event.nativeEvent) || isBlank) return;
    event.preventDefault();
    rename();
  }

  return (
    <Dialog
      title={t("rename.title")}
      confirm={
        <Button tone="primary" disabled={isBlank} onClick={rename}>
          {t("action.rename")}
        </Button>
      }
    >
      <input
        type="text"
        className="field"
        aria-label={t("rename.label")}
        placeholder={t("rename.label")}
        value={title}
        onChange={({ target }) => setTitle(target.value)}
        onKeyDown={onKeyDown}
      />
    </Dialog>
  );
}
