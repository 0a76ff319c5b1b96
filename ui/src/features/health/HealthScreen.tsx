import "./health.css";
import { useQuery } from "@tanstack/react-query";
import { ChevronRight, CircleArrowUp, ShieldCheck } from "lucide-react";
import { memo, useMemo } from "react";
import { useTranslation } from "react-i18next";
import type { Diagnosis } from "@/api/generated/Diagnosis";
import { countsQuery } from "@/api/list";
import { secretsQuery } from "@/api/queries";
import { useView } from "@/app/view";
import { Button } from "@/components/Button";
import { RecordList, Screen } from "@/components/Screen";
import { Empty, Failed, Loading } from "@/components/States";
import { BackupOffers } from "@/features/backups/BackupOffers";
import { offersQuery } from "@/features/backups/queries";
import { showRepairAll } from "@/features/changes/RepairDialog";
import { showUpgradeAll } from "@/features/changes/UpgradeDialog";
import { whyReadOnly } from "@/features/home/readOnly";
import { SecretRow } from "@/features/secrets/SecretRow";
import { FolderRemedies, FolderRow } from "./FolderRow";
import { GoneRow } from "./GoneRow";
import { HomeRow, SessionRow } from "./ProblemRows";
import { hasWorkForRepairAll, type Problem } from "./problems";
import { healthRows, type Row, type Section, secretRows } from "./rows";
import { useDiagnosis, useThoroughCheck } from "./useDiagnosis";
import { Verdict } from "./Verdict";

export function HealthScreen() {
  const { t } = useTranslation();
  const query = useDiagnosis({ watchful: true });
  useThoroughCheck();
  const diagnosis = query.data;
  const actions = diagnosis && hasWorkForRepairAll(diagnosis) && (
    <Button tone="primary" blocked={whyReadOnly()} onClick={showRepairAll}>
      {t("health.repairAll")}
    </Button>
  );
  return (
    <Screen title={t("health.title")} lead={t("health.lead")} actions={actions}>
      {query.isPending && <Loading job="scan" />}
      {query.isError && <Failed error={query.error} retry={query.refetch} />}
      {query.isSuccess && <Report diagnosis={query.data} />}
    </Screen>
  );
}

function Report({ diagnosis }: { diagnosis: Diagnosis }) {
  const { t } = useTranslation();
  const { findings } = diagnosis;
  const showHarmless = useView((view) => view.showHarmless);
  const old = useQuery(countsQuery(true)).data?.old ?? 0;
  const secrets = useQuery(secretsQuery);
  const rows = useMemo(
    () => [...healthRows(findings, old, showHarmless), ...secretRows(secrets.data ?? [])],
    [findings, old, showHarmless, secrets.data],
  );
  const offers = (useQuery(offersQuery).data ?? []).filter(({ isGone }) => !isGone);
  if (rows.length + offers.length === 0 && !secrets.isError) {
    return <Empty icon={ShieldCheck} title={t("health.sound")} hint={t("health.soundHint")} />;
  }
  return (
    <div className="health">
      {findings.length > 0 || offers.length === 0 ? <Verdict diagnosis={diagnosis} /> : null}
      <BackupOffers offers={offers} />
      {secrets.isError && <Failed error={secrets.error} retry={secrets.refetch} />}
      <RecordList items={rows}>{(row) => <HealthRow row={row} />}</RecordList>
    </div>
  );
}

const HealthRow = memo(function HealthRow({ row }: { row: Row }) {
  switch (row.kind) {
    case "heading":
      return <Heading section={row.id} problems={row.problems} />;
    case "session":
    case "stuck":
      return <SessionRow id={row.sessionId} findings={row.findings} />;
    case "home":
      return <HomeRow findings={row.findings} />;
    case "gone":
      return <GoneRow findings={row.findings} />;
    case "folder":
      return <FolderRow path={row.path} findings={row.findings} />;
    case "old":
      return <OldSessions count={row.count} />;
    case "secrets":
      return <SecretsHeading count={row.count} />;
    case "secret":
      return <SecretRow secret={row.secret} />;
  }
});

function Heading({ section, problems }: { section: Section; problems: Problem[] }) {
  const { t } = useTranslation();
  const showHarmless = useView((view) => view.showHarmless);
  const label = (
    <>
      {t(`health.section.${section}`)} <small>{problems.length.toLocaleString("en")}</small>
    </>
  );
  return (
    <div className="health-heading">
      <h3 data-section={section}>
        {section === "harmless" ? (
          <button
            type="button"
            aria-expanded={showHarmless}
            onClick={() => useView.setState({ showHarmless: !showHarmless })}
          >
            {label}
            <ChevronRight />
          </button>
        ) : (
          label
        )}
      </h3>
      {section === "folders" && problems.length > 1 && (
        <FolderRemedies scope="all" findings={problems.flatMap(({ findings }) => findings)} />
      )}
    </div>
  );
}

function SecretsHeading({ count }: { count: number }) {
  const { t } = useTranslation();
  return (
    <div className="health-heading">
      <h3>
        {t("secrets.heading")} <small>{count.toLocaleString("en")}</small>
      </h3>
    </div>
  );
}

function OldSessions({ count }: { count: number }) {
  const { t } = useTranslation();
  return (
    <>
      <div className="health-heading">
        <h3>{t("health.section.old")}</h3>
      </div>
      <div className="record">
        <CircleArrowUp />
        <div>
          {t("health.old", { count })}
          <small>{t("health.oldHint")}</small>
        </div>
        <Button blocked={whyReadOnly()} onClick={showUpgradeAll}>
          {t("health.upgradeAll")}
        </Button>
      </div>
    </>
  );
}
