import "./vault.css";
import { useQuery } from "@tanstack/react-query";
import { Shield } from "lucide-react";
import { useTranslation } from "react-i18next";
import { useJobs } from "@/api/jobs";
import { countsQuery } from "@/api/list";
import { Button } from "@/components/Button";
import { Notice } from "@/components/Notice";
import { statusQuery } from "@/features/backups/queries";
import { endOffer, protectOnThisComputer } from "./actions";

/** It shows once there is something to protect, and stays until it is answered. */
export function VaultOffer() {
  const { t } = useTranslation();
  const status = useQuery(statusQuery).data;
  const isBusy = useJobs(({ jobs }) => jobs.some(({ kind }) => kind === "backup"));
  const hasSessions = Boolean(useQuery(countsQuery(true)).data?.all);
  if (!status?.offersVault || !hasSessions) return null;
  return (
    <Notice tone="info" icon={Shield}>
      {t("vault.offer")}
      <span className="vault-offer">
        <Button tone="primary" disabled={isBusy} onClick={protectOnThisComputer}>
          {t("vault.protect")}
        </Button>
        <Button tone="quiet" disabled={isBusy} onClick={endOffer}>
          {t("vault.notNow")}
        </Button>
      </span>
    </Notice>
  );
}
