import { ArchiveRestore } from "lucide-react";
import { useTranslation } from "react-i18next";
import type { BackupOffer } from "@/api/generated/BackupOffer";
import { Button } from "@/components/Button";
import { showDialog } from "@/components/Dialog";
import { Notice } from "@/components/Notice";
import { PlanDialog } from "@/features/changes/PlanDialog";
import { whyReadOnly } from "@/features/home/readOnly";
import { formatMoment, nameSessions } from "@/i18n/format";

/** What the home has lost and a backup still has, for the Health screen. */
export function BackupOffers({ offers }: { offers: BackupOffer[] }) {
  const { t } = useTranslation();
  const accept = ({ restoration }: BackupOffer) =>
    showDialog(
      <PlanDialog
        request={{ action: "restore-backup", ...restoration }}
        title={t("restore.accept")}
        lead={t("restore.acceptLead")}
      />,
    );
  if (offers.length === 0) return null;
  return (
    <div className="screen-notices">
      {offers.map((offer) => {
        const { sessionId, messagesHere: here, messagesThere: there } = offer;
        const when = formatMoment(offer.backedUpAt);
        return (
          <Notice
            key={sessionId}
            tone="info"
            icon={ArchiveRestore}
            action={
              <Button blocked={whyReadOnly()} onClick={() => accept(offer)}>
                {t("restore.accept")}
              </Button>
            }
          >
            {sessionId === null
              ? t("restore.offerRegistry", { when })
              : here >= there
                ? t("restore.offerTurns", {
                    what: nameSessions([offer]),
                    count: offer.turnsLost,
                    when,
                  })
                : t("restore.offerSession", { what: nameSessions([offer]), here, there, when })}
          </Notice>
        );
      })}
    </div>
  );
}
