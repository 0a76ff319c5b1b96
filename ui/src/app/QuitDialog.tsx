import { useTranslation } from "react-i18next";
import { call } from "@/api/shell";
import { Button } from "@/components/Button";
import { Dialog } from "@/components/Dialog";

export function QuitDialog({ count }: { count: number }) {
  const { t } = useTranslation();
  return (
    <Dialog
      title={t("quit.title", { count })}
      lead={t("quit.lead")}
      confirm={
        <Button tone="primary" onClick={() => call("quit", {})}>
          {t("quit.confirm")}
        </Button>
      }
    />
  );
}
