import "./vault.css";
import { Cloud, Ellipsis, HardDrive } from "lucide-react";
import { useTranslation } from "react-i18next";
import type { VaultSnapshot } from "@/api/generated/VaultSnapshot";
import type { VaultStatus } from "@/api/generated/VaultStatus";
import { useJobs } from "@/api/jobs";
import { call } from "@/api/shell";
import { Badge } from "@/components/Badge";
import { Button, IconButton } from "@/components/Button";
import { closeDialog, Dialog, showDialog } from "@/components/Dialog";
import { DropdownMenu } from "@/components/Menu";
import type { BackupToRead } from "@/features/backups/BackupReader";
import { refreshBackups } from "@/features/backups/queries";
import { restoreFrom } from "@/features/backups/RestoreDialog";
import { whyReadOnly } from "@/features/home/readOnly";
import { explain } from "@/i18n/explain";
import { facts, formatBytes, formatMoment } from "@/i18n/format";
import { checkVault, protectOnThisComputer, takeSnapshots } from "./actions";
import { addPlace, changeLogin } from "./PlaceDialog";
import { kindOf, placeName } from "./place";
import { SnapshotsDialog } from "./SnapshotsDialog";
import { WordsDialog } from "./WordsDialog";

type OnRead = (backup: BackupToRead) => void;

export function VaultList({ vaults, onRead }: { vaults: VaultStatus[]; onRead: OnRead }) {
  const { t } = useTranslation();
  const isBusy = useJobs(({ jobs }) => jobs.some(({ kind }) => kind === "backup"));
  return (
    <section className="vaults" aria-label={t("vault.title")}>
      <header>
        <div>
          <h3>{t("vault.title")}</h3>
          <small className="clip">{t("vault.lead")}</small>
        </div>
        {!vaults.some(({ place }) => kindOf(place) === "folder") && (
          <Button disabled={isBusy} onClick={protectOnThisComputer}>
            {t("vault.protectHere")}
          </Button>
        )}
        <Button onClick={addPlace}>{t("vault.add")}</Button>
      </header>
      {vaults.map((vault) => (
        <VaultRow key={vault.id} vault={vault} onRead={onRead} />
      ))}
    </section>
  );
}

function VaultRow({ vault, onRead }: { vault: VaultStatus; onRead: OnRead }) {
  const { t } = useTranslation();
  const { id, place, path, savedAt, checkedAt, bytes, failures, isWaiting, erasedUntil } = vault;
  const [isFolder, name] = [kindOf(place) === "folder", placeName(place)];
  const failure = failures[0] && explain(failures[0]);
  const readSnapshot = ({ path, createdAt }: VaultSnapshot) =>
    onRead({ path, title: facts(t("vault.title"), formatMoment(createdAt)), lead: name });
  const showWords = async () =>
    showDialog(<WordsDialog phrase={await call("recovery_phrase", { id })} />);
  const menu = () => [
    [
      { label: t("vault.snapshotNow"), run: () => void takeSnapshots(id) },
      {
        label: t("vault.showSnapshots"),
        run: () => showDialog(<SnapshotsDialog vault={vault} onRead={readSnapshot} />),
      },
      { label: t("restore.one"), blocked: whyReadOnly(), run: () => restoreFrom([path]) },
      { label: t("vault.check"), run: () => checkVault(id) },
    ],
    [
      { label: t("vault.showWords"), run: showWords },
      ...(isFolder ? [] : [{ label: t("vault.changeLogin"), run: () => changeLogin(place) }]),
      { label: t("vault.leave"), run: () => showDialog(<LeaveDialog id={id} name={name} />) },
    ],
  ];
  return (
    <div className="record">
      {isFolder ? <HardDrive /> : <Cloud />}
      <div>
        <div className="headline">
          <span className="clip" title={place.address}>
            {name}
          </span>
          {isWaiting && <Badge tone="warn">{t("vault.waiting")}</Badge>}
          {failure && !isWaiting && <Badge tone="danger">{t("backups.failed")}</Badge>}
          {vault.onHomeDisk && <Badge>{t("vault.sameDisk")}</Badge>}
        </div>
        <small className="clip">
          {facts(
            savedAt === null
              ? t("vault.notYet")
              : t("vault.savedAt", { when: formatMoment(savedAt) }),
            bytes > 0 && formatBytes(bytes),
            checkedAt !== null && t("vault.checkedAt", { when: formatMoment(checkedAt) }),
          )}
        </small>
        {!vault.protectsHome && <small>{t("vault.otherHomes")}</small>}
        {erasedUntil !== null && (
          <small>{t("vault.erasedUntil", { when: formatMoment(erasedUntil) })}</small>
        )}
        {failure && (
          <small className="selectable">
            {isWaiting
              ? t("vault.waitingLong", { why: failure.message })
              : `${failure.message} ${failure.hint}`}
          </small>
        )}
      </div>
      <Button onClick={() => onRead({ path, title: name, lead: t("vault.allSessions") })}>
        {t("vault.findSession")}
      </Button>
      <DropdownMenu groups={menu}>
        <IconButton icon={Ellipsis} label={t("common.more")} />
      </DropdownMenu>
    </div>
  );
}

function LeaveDialog({ id, name }: { id: string; name: string }) {
  const { t } = useTranslation();
  async function leave() {
    await call("leave_vault", { id });
    closeDialog();
    await refreshBackups();
  }
  return (
    <Dialog
      title={t("vault.leaveTitle")}
      lead={t("vault.leaveLead", { place: name })}
      confirm={
        <Button tone="danger" onClick={leave}>
          {t("vault.leaveConfirm")}
        </Button>
      }
    />
  );
}
