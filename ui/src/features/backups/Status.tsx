import { useQuery } from "@tanstack/react-query";
import { ShieldAlert, ShieldCheck } from "lucide-react";
import { useTranslation } from "react-i18next";
import { Button } from "@/components/Button";
import { showDialog } from "@/components/Dialog";
import { Notice } from "@/components/Notice";
import { takeSnapshots } from "@/features/vault/actions";
import { VaultList } from "@/features/vault/VaultList";
import { explain } from "@/i18n/explain";
import { facts, formatMoment } from "@/i18n/format";
import { shortPath } from "@/lib/paths";
import { backUp, saveSettings } from "./actions";
import type { BackupToRead } from "./BackupReader";
import { statusQuery } from "./queries";
import { ScheduleDialog } from "./ScheduleDialog";

/** When the last backup was and the next will be, and anything that needs the user. */
export function Status({ onRead }: { onRead: (backup: BackupToRead) => void }) {
  const { t } = useTranslation();
  const { data: status, error } = useQuery(statusQuery);
  if (error) {
    const { message, hint } = explain(error);
    return (
      <div className="screen-notices">
        <Notice tone="danger">{t("backups.stopped", { why: `${message} ${hint}` })}</Notice>
      </div>
    );
  }
  if (!status) return null;
  const { settings, destination, isSafe, unsaved, elsewhere, dueAt, overdue, failures, asking } =
    status;
  const backedUpAt = status.lastSavedAt;
  const hasVault = status.vaults.some(({ protectsHome }) => protectsHome);
  const isOnlyInVaults = hasVault && dueAt === null;
  const failure = failures[0] && explain(failures[0]);

  async function takeFiles(folder: string) {
    await saveSettings({ ...settings, largeFolders: [...settings.largeFolders, folder] });
    await (isOnlyInVaults ? takeSnapshots(null) : backUp());
  }

  return (
    <div className="screen-notices">
      <div className="backups-summary" data-well={isSafe}>
        {isSafe ? <ShieldCheck /> : <ShieldAlert />}
        <div>
          <strong>
            {backedUpAt === null
              ? t(failure ? "backups.noneSound" : "backups.never")
              : t("backups.last", { when: formatMoment(backedUpAt) })}
          </strong>
          <small className="clip">
            {facts(
              elsewhere !== null && t("backups.elsewhere", { folder: shortPath(elsewhere.folder) }),
              backedUpAt !== null &&
                unsaved > 0 &&
                t("backups.unsaved", { what: t("count.sessions", { count: unsaved }) }),
              hasVault && t("vault.continuous"),
              dueAt === null
                ? !hasVault && t("backups.unscheduled")
                : t(`schedule.options.${settings.schedule}`),
              dueAt !== null && !overdue && t("backups.next", { when: formatMoment(dueAt) }),
              !isOnlyInVaults && shortPath(destination.folder),
            )}
          </small>
        </div>
        <Button onClick={() => showDialog(<ScheduleDialog saved={settings} />)}>
          {t("backups.settings")}
        </Button>
      </div>
      {destination.missing ? (
        <Notice tone="warn">{t("backups.missing")}</Notice>
      ) : failure ? (
        <Notice tone="danger">
          {t("backups.failedLong", { why: `${failure.message} ${failure.hint}` })}
        </Notice>
      ) : (
        overdue && <Notice tone="warn">{t("backups.overdueLong")}</Notice>
      )}
      {asking.map(({ folder, asks }) => (
        <Notice
          key={folder}
          tone="info"
          action={<Button onClick={() => takeFiles(folder)}>{t("backups.takeFiles")}</Button>}
        >
          {t("backups.asks", { folder, why: asks && t(`files.asks.${asks}`) })}
        </Notice>
      ))}
      <VaultList vaults={status.vaults} onRead={onRead} />
    </div>
  );
}
