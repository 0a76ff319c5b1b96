import { useState } from "react";
import { useTranslation } from "react-i18next";
import { PlanDialog } from "@/features/changes/PlanDialog";
import { AgeChoice } from "./AgeChoice";

export function PurgeUndoDialog() {
  const { t } = useTranslation();
  const [olderThanDays, setDays] = useState(30);
  return (
    <PlanDialog
      request={{ action: "purge-undo-copies", olderThanDays }}
      title={t("action.purge-undo-copies")}
      lead={t("cleanup.undoLead")}
    >
      {() => <AgeChoice days={olderThanDays} onChange={setDays} />}
    </PlanDialog>
  );
}
