import "./vault.css";
import { useQuery } from "@tanstack/react-query";
import { Shield } from "lucide-react";
import { useTranslation } from "react-i18next";
import { useJobs } from "@/api/jobs";
import { startupQuery } from "@/api/queries";
import { Button } from "@/components/Button";
import { Notice } from "@/components/Notice";
import { statusQuery } from "@/features/backups/queries";
import { endOffer, protectOnThisComputer } from "./actions";

/** It stays until it is answered. The sample home is nobody's to protect. */
export function VaultOffer() {
  const { t } = useTranslation();
  const startup = useQuery(startupQuery).data;
  const isOpen = startup?.settings.vaultOffered === false && startup.home?.SOURCE !== "sample";
  const status = useQuery({ ...statusQuery, enabled: isOpen }).data;
  const isBusy = useJobs(({ jobs }) => jobs.some(({ kind }) => kind === "backup"));
  if (!isOpen || status?.vaults.length !== 0) return null;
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
