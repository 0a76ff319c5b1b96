import { FolderX } from "lucide-react";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import type { Finding } from "@/api/generated/Finding";
import { call } from "@/api/shell";
import { Button } from "@/components/Button";
import { showFolderRemedy } from "@/features/changes/RepairDialog";
import { whyReadOnly } from "@/features/home/readOnly";
import { shortPath } from "@/lib/paths";
import { SessionLink } from "./ProblemRows";
import { canBeMadeAgain, sessionIdsOf } from "./problems";
import { TechnicalDetails } from "./TechnicalDetails";

const FIRST_LINKS = 4;
const MORE_LINKS = 50;

export function FolderRow({ path, findings }: { path: string | null; findings: Finding[] }) {
  const { t } = useTranslation();
  const ids = sessionIdsOf(findings);
  const [shown, setShown] = useState(FIRST_LINKS);
  const fault = path === null ? "unnamed" : findings.some(canBeMadeAgain) ? "gone" : "foreign";
  return (
    <div className="record">
      <FolderX />
      <div>
        <div className="headline">
          <span className="clip selectable">
            {path === null ? t("health.noFolder") : shortPath(path)}
          </span>
        </div>
        <p>{t(`health.folder.${fault}`, { what: t("count.sessions", { count: ids.length }) })}</p>
        <div className="health-links">
          {ids.slice(0, shown).map((id) => (
            <SessionLink key={id} id={id} />
          ))}
          {ids.length > shown && (
            <Button tone="link" onClick={() => setShown(shown + MORE_LINKS)}>
              {t("count.more", { count: ids.length - shown })}
            </Button>
          )}
        </div>
        <TechnicalDetails findings={findings} />
      </div>
      <FolderRemedies scope="one" findings={findings} />
    </div>
  );
}

export function FolderRemedies({ scope, findings }: { scope: "one" | "all"; findings: Finding[] }) {
  const { t } = useTranslation();
  const makeable = sessionIdsOf(findings.filter(canBeMadeAgain));

  async function choose() {
    const path = await call("pick_folder", { title: t("move.chooseTitle") });
    if (path) showFolderRemedy(sessionIdsOf(findings), { kind: "move-to", path });
  }

  return (
    <>
      {makeable.length > 0 && (
        <Button
          blocked={whyReadOnly()}
          onClick={() => showFolderRemedy(makeable, { kind: "create" })}
        >
          {t(`health.makeAgain.${scope}`)}
        </Button>
      )}
      <Button blocked={whyReadOnly()} onClick={choose}>
        {t(`health.chooseFolder.${scope}`)}
      </Button>
    </>
  );
}
