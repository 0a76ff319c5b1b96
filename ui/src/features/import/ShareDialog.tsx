import { useId, useState } from "react";
import { useTranslation } from "react-i18next";
import { Button } from "@/components/Button";
import { Dialog } from "@/components/Dialog";
import { isComposing } from "@/lib/keys";
import { previewImport } from "./bring";

export function ShareDialog() {
  const { t } = useTranslation();
  const [text, setText] = useState("");
  const id = useId();
  const links = text.split(/\s+/).filter(Boolean);
  const fetchLinks = () => links.length > 0 && previewImport({ links });
  return (
    <Dialog
      title={t("import.shareTitle")}
      lead={t("import.shareLead")}
      confirm={
        <Button tone="primary" disabled={links.length === 0} onClick={fetchLinks}>
          {t("import.shareFetch")}
        </Button>
      }
    >
      <label htmlFor={id}>{t("import.shareLabel")}</label>
      <input
        id={id}
        className="field"
        placeholder="https://chat.deepseek.com/share/…"
        spellCheck={false}
        value={text}
        onChange={({ target }) => setText(target.value)}
        onKeyDown={({ key, nativeEvent }) =>
          key === "Enter" && !isComposing(nativeEvent) && fetchLinks()
        }
      />
    </Dialog>
  );
}
