import { useQuery } from "@tanstack/react-query";
import { Clock } from "lucide-react";
import { useTranslation } from "react-i18next";
import type { VaultSnapshot } from "@/api/generated/VaultSnapshot";
import type { VaultStatus } from "@/api/generated/VaultStatus";
import { runJob } from "@/api/jobs";
import { HOME } from "@/api/queries";
import { call } from "@/api/shell";
import { Button } from "@/components/Button";
import { closeDialog, Dialog } from "@/components/Dialog";
import { Empty, Failed, Loading } from "@/components/States";
import { restoreFrom } from "@/features/backups/RestoreDialog";
import { BatchList } from "@/features/changes/Remarks";
import { whyReadOnly } from "@/features/home/readOnly";
import { facts, formatMoment } from "@/i18n/format";
import { shortPath } from "@/lib/paths";
import { placeName } from "./place";

interface Props {
  vault: VaultStatus;
  onRead: (snapshot: VaultSnapshot) => void;
}

export function SnapshotsDialog({ vault: { id, place }, onRead }: Props) {
  const { t } = useTranslation();
  const query = useQuery({
    queryKey: [...HOME, "snapshots", id],
    queryFn: ({ signal }) => runJob("preview", (job) => call("snapshots", { id, job }), signal),
    gcTime: 0,
  });

  function read(snapshot: VaultSnapshot) {
    closeDialog();
    onRead(snapshot);
  }

  return (
    <Dialog title={t("vault.snapshotsTitle")} lead={placeName(place)} size="wide">
      {query.isPending && <Loading job="preview" />}
      {query.isError && <Failed error={query.error} retry={query.refetch} />}
      {query.data?.length === 0 && <Empty icon={Clock} title={t("vault.notYet")} />}
      {query.isSuccess && query.data.length > 0 && (
        <BatchList items={query.data}>
          {(snapshot) => (
            <li key={snapshot.path}>
              <Clock />
              <div>
                <span className="clip">{formatMoment(snapshot.createdAt)}</span>
                <small className="clip">
                  {facts(
                    t("count.sessions", { count: snapshot.sessions }),
                    snapshot.computerName,
                    shortPath(snapshot.home),
                  )}
                </small>
              </div>
              <Button onClick={() => read(snapshot)}>{t("backups.browse")}</Button>
              <Button blocked={whyReadOnly()} onClick={() => restoreFrom([snapshot.path])}>
                {t("restore.one")}
              </Button>
            </li>
          )}
        </BatchList>
      )}
    </Dialog>
  );
}
