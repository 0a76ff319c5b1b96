import { CornerLeftUp, Hourglass, Lock } from "lucide-react";
import { useTranslation } from "react-i18next";
import type { Finding } from "@/api/generated/Finding";
import type { Session } from "@/api/generated/Session";
import { byIds, useSession } from "@/api/list";
import { openSession, showScreen } from "@/app/view";
import { Button } from "@/components/Button";
import { Notice } from "@/components/Notice";
import { ActionButton } from "@/features/changes/ActionButtons";
import { whyBlocked } from "@/features/changes/actions";
import { useChosen } from "@/features/changes/chosen";
import { showRepair } from "@/features/changes/RepairDialog";
import { InstallButton } from "@/features/link/InstallButton";
import { SyncBanners } from "@/features/sync/SyncBanners";
import { adviseOn, explainFinding } from "@/i18n/explain";
import { titleOf } from "@/i18n/format";

/** What to know about a session before reading it. */
export function Banners({ session, findings }: { session: Session; findings: Finding[] }) {
  const { t } = useTranslation();
  const parent = useSession(session.parent);
  const chosen = useChosen(byIds([session.id]));
  const worst = findings.find(({ severity }) => severity === session.trouble);
  const remedy = session.repairable ? "repair" : worst?.cause === "folder-missing" && "move";
  return (
    <div className="banners">
      <SyncBanners id={session.id} />
      {worst && (
        <Notice
          tone="warn"
          action={remedy && <ActionButton name={remedy} chosen={chosen} tone="primary" />}
        >
          {explainFinding(worst)} {!remedy && adviseOn(worst)}
        </Notice>
      )}
      {findings.some(({ cause }) => cause === "older-dsh-wrote") && (
        <Notice
          tone="warn"
          action={
            <Button
              blocked={whyBlocked("repair", chosen.summary)}
              onClick={() => showRepair([session])}
            >
              {t("action.repair")}
            </Button>
          }
        >
          {t("reader.olderWrote")}
        </Notice>
      )}
      {session.formatAge === "newer" && !worst && <Notice>{t("reader.fromNewerDsh")}</Notice>}
      {session.formatAge === "old" && (
        <Notice action={<ActionButton name="upgrade" chosen={chosen} />}>
          {t("reader.old", { format: session.format })}
        </Notice>
      )}
      {session.inStore && <Notice tone="info">{t("sqliteStore.banner")}</Notice>}
      {session.held && (
        <Notice icon={Lock} action={<InstallButton />}>
          {t("reader.held")}
        </Notice>
      )}
      {session.pending && (
        <Notice
          tone="info"
          icon={Hourglass}
          action={<Button onClick={() => showScreen("history")}>{t("reader.showPending")}</Button>}
        >
          {t("reader.pending")}
        </Notice>
      )}
      {session.kind === "side" && <Notice>{t("reader.side")}</Notice>}
      {session.parent !== null && (
        <Notice icon={CornerLeftUp}>
          {t(session.kind === "subagent" ? "reader.subagentOf" : "reader.forkOf")}{" "}
          {parent ? (
            <Button tone="link" onClick={() => openSession(parent.id)}>
              {titleOf(parent)}
            </Button>
          ) : (
            parent === null && t("reader.gone")
          )}
        </Notice>
      )}
    </div>
  );
}
