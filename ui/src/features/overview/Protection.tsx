import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { useTranslation } from "react-i18next";
import type { VaultStatus } from "@/api/generated/VaultStatus";
import { useJobs } from "@/api/jobs";
import { showScreen } from "@/app/view";
import { Badge } from "@/components/Badge";
import { Button } from "@/components/Button";
import { statusQuery, traySettingsQuery } from "@/features/backups/queries";
import { saveTraySettings } from "@/features/backups/TrayChoices";
import { protectOnThisComputer } from "@/features/vault/actions";
import { addPlace } from "@/features/vault/PlaceDialog";
import { Problem } from "@/features/vault/Problem";
import { placeName } from "@/features/vault/place";
import { facts, formatMoment } from "@/i18n/format";
import { Card, CardRow } from "./Card";

export function Protection() {
  const { t } = useTranslation();
  const { data: status, error } = useQuery(statusQuery);
  const tray = useQuery(traySettingsQuery).data;
  const isBusy = useJobs(({ jobs }) => jobs.some(({ kind }) => kind === "backup"));
  if (!status || !tray) return <Problem error={error} />;
  if (status.vaults.length === 0 && !status.offersVault) return null;
  const vaults = status.vaults.filter(({ protectsHome }) => protectsHome);
  const [first, elsewhere] = [vaults[0], vaults.find(({ onHomeDisk }) => !onHomeDisk)];
  const steps = [isWorking(first), isWorking(elsewhere), tray.startAtLogin];
  return (
    <Card
      title={t("overview.protect")}
      aside={t("overview.done", { done: steps.filter(Boolean).length, total: steps.length })}
    >
      <VaultRow title={t("overview.versions")} hint={t("overview.versionsHint")} vault={first}>
        <Button
          tone="primary"
          disabled={isBusy}
          onClick={status.offersVault ? protectOnThisComputer : () => showScreen("backups")}
        >
          {t("vault.protect")}
        </Button>
      </VaultRow>
      <VaultRow title={t("overview.copy")} hint={t("overview.copyHint")} vault={elsewhere}>
        <Button tone={first && "primary"} onClick={addPlace}>
          {t("overview.choosePlace")}
        </Button>
      </VaultRow>
      <CardRow title={t("schedule.login")} hint={t("overview.loginHint")}>
        {tray.startAtLogin ? (
          <Badge tone="ok">{t("overview.on")}</Badge>
        ) : (
          <Button onClick={() => saveTraySettings(tray.closeToTray, true)}>
            {t("overview.turnOn")}
          </Button>
        )}
      </CardRow>
    </Card>
  );
}

function isWorking(vault: VaultStatus | undefined): boolean {
  return vault !== undefined && vault.savedAt !== null && vault.failures.length === 0;
}

interface VaultRowProps {
  title: string;
  /** This and `children` stand in while there is no such vault. */
  hint: string;
  vault: VaultStatus | undefined;
  children: ReactNode;
}

function VaultRow({ title, hint, vault, children }: VaultRowProps) {
  const { t } = useTranslation();
  if (!vault) {
    return (
      <CardRow title={title} hint={hint}>
        {children}
      </CardRow>
    );
  }
  const { place, savedAt, failures, isWaiting } = vault;
  return (
    <CardRow
      title={title}
      hint={facts(placeName(place), savedAt !== null && formatMoment(savedAt))}
    >
      {isWorking(vault) && <Badge tone="ok">{t("overview.on")}</Badge>}
      {isWaiting && <Badge tone="warn">{t("sync.offline")}</Badge>}
      {failures.length > 0 && !isWaiting && <Badge tone="danger">{t("backups.failed")}</Badge>}
      {!isWorking(vault) && (
        <Button onClick={() => showScreen("backups")}>{t("overview.review")}</Button>
      )}
    </CardRow>
  );
}
