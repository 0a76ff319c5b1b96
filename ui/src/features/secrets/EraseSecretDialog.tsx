import { useState } from "react";
import { useTranslation } from "react-i18next";
import { Checkbox } from "@/components/Checkbox";
import { showDialog } from "@/components/Dialog";
import { PlanDialog } from "@/features/changes/PlanDialog";

/** A finding, or a text that the user has selected or revealed. */
type Chosen = { ids: string[] } | { text: string };

export function showEraseSecret(chosen: Chosen) {
  showDialog(<EraseSecretDialog chosen={chosen} />);
}

function EraseSecretDialog({ chosen }: { chosen: Chosen }) {
  const { t } = useTranslation();
  const [backups, setBackups] = useState(false);
  return (
    <PlanDialog
      request={{ action: "erase-secrets", ids: [], ...chosen, backups }}
      title={t("secrets.title")}
      lead={t("secrets.lead")}
    >
      {({ traces }, outdated) => (
        <Checkbox
          label={t("secrets.backups")}
          hint={
            backups && !outdated
              ? t("secrets.inBackups", { count: traces.length })
              : t("secrets.backupsHint")
          }
          checked={backups}
          onChange={setBackups}
        />
      )}
    </PlanDialog>
  );
}
