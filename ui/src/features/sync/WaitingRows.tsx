import { FolderSearch, Hourglass, Trash2 } from "lucide-react";
import { useTranslation } from "react-i18next";
import type { WaitingSession } from "@/api/generated/WaitingSession";
import { useSession } from "@/api/list";
import { call } from "@/api/shell";
import { Button } from "@/components/Button";
import { InstallButton } from "@/features/link/InstallButton";
import { explain } from "@/i18n/explain";
import { titleOf } from "@/i18n/format";
import { changeSync, syncNow } from "./actions";
import { groupWaiting, type WaitingGroup } from "./waiting";

export function WaitingRows({ waiting }: { waiting: WaitingSession[] }) {
  const { t } = useTranslation();
  if (waiting.length === 0) return null;
  return (
    <section aria-label={t("sync.notArrived")}>
      <h3>{t("sync.notArrived")}</h3>
      {groupWaiting(waiting).map((group) => (
        <WaitingRow key={group.first.id} {...group} />
      ))}
    </section>
  );
}

function WaitingRow({ first: { id, computer, failure }, count }: WaitingGroup) {
  const { t } = useTranslation();
  const session = useSession(count === 1 ? id : null);
  const what = session ? titleOf(session) : t("count.sessions", { count });
  const { message, hint } = explain(failure, session?.title);
  const [needsFolder, asks] = [failure.code === "no-place-here", failure.code === "many-deletes"];

  async function chooseFolder(from: string) {
    const to = await call("pick_folder", { title: t("move.chooseTitle") });
    if (!to) return;
    await changeSync({ change: "map", from, to });
    await syncNow();
  }

  return (
    <div className="record">
      {needsFolder ? <FolderSearch /> : asks ? <Trash2 /> : <Hourglass />}
      <div>
        <span className="clip">{t("sync.from", { what, computer })}</span>
        <small className="selectable">{needsFolder || asks ? message : `${message} ${hint}`}</small>
      </div>
      {failure.code === "no-place-here" && (
        <Button tone="primary" onClick={() => chooseFolder(failure.path)}>
          {t("sync.chooseFolder")}
        </Button>
      )}
      {failure.code === "in-use-here" && <InstallButton />}
      {asks && (
        <>
          <Button onClick={() => syncNow("keep")}>{t("sync.keepDeleted")}</Button>
          <Button onClick={() => syncNow("trash")}>{t("sync.trashDeleted")}</Button>
        </>
      )}
    </div>
  );
}
