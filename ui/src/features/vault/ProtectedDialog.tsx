import { useTranslation } from "react-i18next";
import { Button } from "@/components/Button";
import { Dialog } from "@/components/Dialog";
import { TrayChoices } from "@/features/backups/TrayChoices";
import { addPlace } from "./PlaceDialog";

/** After the first snapshot: what keeps them coming, and what outlasts this disk. */
export function ProtectedDialog() {
  const { t } = useTranslation();
  return (
    <Dialog title={t("vault.protectedTitle")} lead={t("vault.protectedLead")}>
      <TrayChoices />
      <div>
        <Button onClick={addPlace}>{t("vault.addSecond")}</Button>
      </div>
    </Dialog>
  );
}
