import { House, MessageSquare } from "lucide-react";
import { useTranslation } from "react-i18next";
import type { Finding } from "@/api/generated/Finding";
import { byIds, useSession } from "@/api/list";
import { openSession } from "@/app/view";
import { Badge } from "@/components/Badge";
import { Button } from "@/components/Button";
import { whyBlocked } from "@/features/changes/actions";
import { useChosen } from "@/features/changes/chosen";
import { showRepair, showRepairHome } from "@/features/changes/RepairDialog";
import { whyReadOnly } from "@/features/home/readOnly";
import { adviseOn, explainCause } from "@/i18n/explain";
import { facts, formatMoment, titleOf } from "@/i18n/format";
import { shortPath } from "@/lib/paths";
import { isRepairable } from "./problems";
import { TechnicalDetails } from "./TechnicalDetails";

export function SessionRow({ id, findings }: { id: string; findings: Finding[] }) {
  const { t } = useTranslation();
  const session = useSession(id);
  const { summary } = useChosen(byIds([id]));
  return (
    <div className="record">
      <MessageSquare />
      <div>
        <div className="headline">
          <SessionLink id={id} />
          {session?.held && <Badge tone="ok">{t("badge.held")}</Badge>}
          {session?.pending && <Badge tone="info">{t("badge.pending")}</Badge>}
          <small className="clip">
            {session &&
              facts(formatMoment(session.updatedAt), session.cwd && shortPath(session.cwd))}
          </small>
        </div>
        <Explanation findings={findings} />
      </div>
      {session && isRepairable({ findings }) && (
        <Button
          aria-label={t("repair.title", { what: titleOf(session) })}
          blocked={whyBlocked("repair", summary)}
          onClick={() => showRepair([session])}
        >
          {t("action.repair")}
        </Button>
      )}
    </div>
  );
}

export function HomeRow({ findings }: { findings: Finding[] }) {
  const { t } = useTranslation();
  const [first, ...others] = new Set(findings.flatMap(({ path }) => path ?? []));
  return (
    <div className="record">
      <House />
      <div>
        <div className="headline">
          <span>{t("health.home")}</span>
          <small className="clip selectable" title={first}>
            {facts(
              first && shortPath(first),
              others.length > 0 && t("count.more", { count: others.length }),
            )}
          </small>
        </div>
        <Explanation findings={findings} />
      </div>
      {isRepairable({ findings }) && (
        <Button aria-label={t("repair.homeTitle")} blocked={whyReadOnly()} onClick={showRepairHome}>
          {t("action.repair")}
        </Button>
      )}
    </div>
  );
}

export function SessionLink({ id }: { id: string }) {
  const session = useSession(id);
  return (
    <Button tone="link" onClick={() => openSession(id)}>
      <span className="clip">{session ? titleOf(session) : id}</span>
    </Button>
  );
}

function Explanation({ findings }: { findings: Finding[] }) {
  const advice = new Set(findings.filter(({ repairable }) => !repairable).map(adviseOn));
  return (
    <>
      <p>{[...new Set(findings.map(explainCause))].join(" ")}</p>
      {[...advice].map((sentence) => (
        <p key={sentence} className="health-advice">
          {sentence}
        </p>
      ))}
      <TechnicalDetails findings={findings} />
    </>
  );
}
