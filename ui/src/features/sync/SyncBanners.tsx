import { useQuery } from "@tanstack/react-query";
import { Split } from "lucide-react";
import { useTranslation } from "react-i18next";
import type { SyncConflict } from "@/api/generated/SyncConflict";
import { useSession } from "@/api/list";
import { openMessage, showScreen } from "@/app/view";
import { Button } from "@/components/Button";
import { Notice } from "@/components/Notice";
import { syncQuery } from "./queries";
import { isNewerElsewhere } from "./waiting";

export function showTurn(sessionId: string, turn: number) {
  openMessage({ sessionId, turn });
}

/** What to know about a session before continuing it on this computer. */
export function SyncBanners({ id }: { id: string }) {
  const { t } = useTranslation();
  const status = useQuery(syncQuery).data;
  const waiting = status?.waiting.find((it) => it.id === id && isNewerElsewhere(it));
  const conflicts = status?.conflicts.filter((it) => it.id === id || it.copyId === id) ?? [];
  return (
    <>
      {waiting && (
        <Notice
          tone="warn"
          action={<Button onClick={() => showScreen("sync")}>{t("sync.why")}</Button>}
        >
          {t("sync.newerElsewhere", { computer: waiting.computer })}
        </Notice>
      )}
      {conflicts.map((conflict) => (
        <ConflictBanner key={conflict.copyId} id={id} conflict={conflict} />
      ))}
    </>
  );
}

function ConflictBanner({ id, conflict }: { id: string; conflict: SyncConflict }) {
  const { t } = useTranslation();
  const { turn } = conflict;
  const [otherId, computer, other] =
    id === conflict.id
      ? [conflict.copyId, conflict.computer, conflict.copyComputer]
      : [conflict.id, conflict.copyComputer, conflict.computer];
  if (!useSession(otherId)) return null;
  return (
    <Notice
      tone="info"
      icon={Split}
      action={
        <>
          <Button onClick={() => showTurn(id, turn)}>{t("sync.whereTheyPart")}</Button>
          <Button onClick={() => showTurn(otherId, turn)}>{t("sync.otherSide")}</Button>
        </>
      }
    >
      {t("sync.conflictBanner", { turn, computer, other })}
    </Notice>
  );
}
