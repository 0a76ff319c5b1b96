import { useQuery } from "@tanstack/react-query";
import { FolderX } from "lucide-react";
import { useTranslation } from "react-i18next";
import type { Finding } from "@/api/generated/Finding";
import { Button } from "@/components/Button";
import { showDialog } from "@/components/Dialog";
import { offersQuery } from "@/features/backups/queries";
import { pickFolderAndRestore, restoreFrom } from "@/features/backups/RestoreDialog";
import { PlanDialog } from "@/features/changes/PlanDialog";
import { whyReadOnly } from "@/features/home/readOnly";
import { formatSome, titleOf } from "@/i18n/format";
import { sessionIdsOf } from "./problems";
import { TechnicalDetails } from "./TechnicalDetails";

/** The sessions that have left the home by other means than Drydock. */
export function GoneRow({ findings }: { findings: Finding[] }) {
  const { t } = useTranslation();
  const ids = sessionIdsOf(findings);
  const offers = (useQuery(offersQuery).data ?? []).filter(({ isGone }) => isGone);
  const folders = [...new Set(offers.flatMap(({ restoration }) => restoration.paths))];
  const offered = offers.flatMap(({ sessionId }) => sessionId ?? []);
  const what = t("count.sessions", { count: ids.length });

  const restore = () =>
    offers.length > 0 ? restoreFrom(folders, offered) : pickFolderAndRestore();
  const forget = () =>
    showDialog(
      <PlanDialog
        request={{ action: "forget-sessions", ids }}
        title={t("health.gone.forgetTitle", { what })}
        lead={t("health.gone.forgetLead")}
      />,
    );

  return (
    <div className="record">
      <FolderX />
      <div>
        {t("health.gone.title", { what })}
        <p>
          {offers.length > 0
            ? t("health.gone.backedUp", { titles: formatSome(offers.map(titleOf)) })
            : t("health.gone.noBackup")}
        </p>
        <TechnicalDetails findings={findings} />
      </div>
      <Button blocked={whyReadOnly()} onClick={forget}>
        {t("action.forget-sessions")}…
      </Button>
      <Button tone="primary" blocked={whyReadOnly()} onClick={restore}>
        {t("restore.one")}
      </Button>
    </div>
  );
}
