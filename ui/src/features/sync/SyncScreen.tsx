import "./sync.css";
import { useQuery } from "@tanstack/react-query";
import { Ellipsis, RefreshCw, Split } from "lucide-react";
import { useTranslation } from "react-i18next";
import type { SyncConflict } from "@/api/generated/SyncConflict";
import type { SyncStatus } from "@/api/generated/SyncStatus";
import { useJobs } from "@/api/jobs";
import { useSession } from "@/api/list";
import { Button, IconButton } from "@/components/Button";
import { DropdownMenu } from "@/components/Menu";
import { Screen } from "@/components/Screen";
import { Empty, Failed, Loading } from "@/components/States";
import { statusQuery } from "@/features/backups/queries";
import { whyReadOnly } from "@/features/home/readOnly";
import { addPlace } from "@/features/vault/PlaceDialog";
import { Problem } from "@/features/vault/Problem";
import { placeName } from "@/features/vault/place";
import { titleOf } from "@/i18n/format";
import { changeSync, syncNow } from "./actions";
import { ComputerRows } from "./ComputerRows";
import { syncQuery } from "./queries";
import { showTurn } from "./SyncBanners";
import { offerSync } from "./SyncDialog";
import { WaitingRows } from "./WaitingRows";

export function SyncScreen() {
  const { t } = useTranslation();
  const { data: status, ...query } = useQuery(syncQuery);
  const isOn = Boolean(status?.vaults.length);
  return (
    <Screen
      title={t("sync.title")}
      lead={t("sync.lead")}
      actions={status && isOn && <Actions status={status} />}
    >
      {query.isPending && <Loading />}
      {query.isError && <Failed error={query.error} retry={query.refetch} />}
      {status && !isOn && <Off />}
      {status && isOn && (
        <div className="sync">
          <Problem error={status.failures[0]} />
          <WaitingRows waiting={status.waiting} />
          <ComputerRows status={status} />
          {status.conflicts.length > 0 && (
            <section aria-label={t("sync.conflictsTitle")}>
              <h3>{t("sync.conflictsTitle")}</h3>
              {status.conflicts.map((conflict) => (
                <ConflictRow key={conflict.copyId} conflict={conflict} />
              ))}
            </section>
          )}
          <small>{t("sync.noProjectFiles")}</small>
        </div>
      )}
    </Screen>
  );
}

function Off() {
  const { t } = useTranslation();
  const vaults = useQuery(statusQuery).data?.vaults ?? [];
  return (
    <Empty icon={RefreshCw} title={t("sync.isOff")} hint={t("sync.offHint")}>
      {vaults.map(({ id, place }) => (
        <Button key={id} blocked={whyReadOnly()} onClick={() => offerSync(id)}>
          {t("sync.through", { place: placeName(place) })}
        </Button>
      ))}
      <Button onClick={addPlace}>{t("vault.add")}</Button>
    </Empty>
  );
}

function Actions({ status: { vaults } }: { status: SyncStatus }) {
  const { t } = useTranslation();
  const isBusy = useJobs(({ jobs }) => jobs.some(({ kind }) => kind === "sync"));
  async function turnOff() {
    for (const vault of vaults) await changeSync({ change: "turn-off", vault });
  }
  const menu = () => [
    [
      { label: t("sync.chooseWorkspaces"), run: () => offerSync(vaults[0] ?? "") },
      { label: t("sync.turnOff"), run: turnOff },
    ],
  ];
  return (
    <>
      <Button
        tone="primary"
        blocked={isBusy ? t("working.sync") : whyReadOnly()}
        onClick={() => syncNow()}
      >
        {t("sync.now")}
      </Button>
      <DropdownMenu groups={menu}>
        <IconButton icon={Ellipsis} label={t("common.more")} />
      </DropdownMenu>
    </>
  );
}

function ConflictRow({ conflict }: { conflict: SyncConflict }) {
  const { t } = useTranslation();
  const { id, computer, copyId, copyComputer, turn } = conflict;
  const [session, copy] = [useSession(id), useSession(copyId)];
  if (!session || !copy) return null;
  return (
    <div className="record">
      <Split />
      <div>
        <span className="clip">{titleOf(session)}</span>
        <small>{t("sync.conflictRow", { turn })}</small>
      </div>
      <Button onClick={() => showTurn(id, turn)}>{t("sync.sideOf", { computer })}</Button>
      <Button onClick={() => showTurn(copyId, turn)}>
        {t("sync.sideOf", { computer: copyComputer })}
      </Button>
    </div>
  );
}
