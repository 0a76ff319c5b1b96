import type { ReactNode } from "react";
import { useTranslation } from "react-i18next";
import type { Details } from "@/api/generated/Details";
import type { Session } from "@/api/generated/Session";
import { openSession } from "@/app/view";
import { Button } from "@/components/Button";
import { SessionBadges } from "@/features/sessions/SessionBadges";
import { explainFinding } from "@/i18n/explain";
import { formatBytes, formatMoment, titleOf } from "@/i18n/format";
import { shortPath } from "@/lib/paths";
import { Anatomy } from "./Anatomy";

export function DetailsPanel({ session, details }: { session: Session; details: Details }) {
  const { t } = useTranslation();
  const children = details.children.map((child) => (
    <div key={child.id} className="headline">
      <Button tone="link" onClick={() => openSession(child.id)}>
        {titleOf(child)}
      </Button>
      <SessionBadges session={child} />
    </div>
  ));
  const findings = details.findings.map((finding) => (
    <p key={finding.code + finding.detail}>
      {explainFinding(finding)}
      <small>
        {finding.code}: {finding.detail}
      </small>
    </p>
  ));
  return (
    <section className="details-panel selectable" aria-label={t("common.details")}>
      <dl>
        <Fact name={t("details.id")}>{session.id}</Fact>
        <Fact name={t("details.folder")}>{session.cwd && shortPath(session.cwd)}</Fact>
        <Fact name={t("details.created")}>{formatMoment(session.createdAt)}</Fact>
        <Fact name={t("details.updated")}>{formatMoment(session.updatedAt)}</Fact>
        <Fact name={t("details.size")}>{formatBytes(session.bytes)}</Fact>
        <Fact name={t("details.format")}>v{session.format}</Fact>
        <Fact name={t("details.model")}>{details.model}</Fact>
        <Fact name={t("details.preset")}>{details.agentPreset}</Fact>
        <Fact name={t("details.goal")}>{details.goal}</Fact>
        <Fact name={t("details.tokens")}>{t("details.tokenSplit", { ...details.tokens })}</Fact>
        <Fact name={t("details.log")}>{shortPath(details.logPath)}</Fact>
        <Fact name={t("details.files")}>
          <Anatomy session={session} />
        </Fact>
        <Fact name={t("details.children")}>{children.length > 0 && children}</Fact>
        <Fact name={t("details.findings")}>{findings.length > 0 && findings}</Fact>
      </dl>
    </section>
  );
}

function Fact({ name, children }: { name: string; children: ReactNode }) {
  if (!children) return null;
  return (
    <>
      <dt>{name}</dt>
      <dd>{children}</dd>
    </>
  );
}
