import { CircleCheck, OctagonAlert } from "lucide-react";
import { useTranslation } from "react-i18next";
import type { Diagnosis } from "@/api/generated/Diagnosis";
import { showScreen } from "@/app/view";
import { Button } from "@/components/Button";
import { Notice } from "@/components/Notice";
import { stopsDsh } from "./problems";
import { useDiagnosis } from "./useDiagnosis";

/** What to know before any finding: that DSH is down, or that nothing is in its way. */
export function Verdict({ diagnosis: { findings, dsh } }: { diagnosis: Diagnosis }) {
  const { t } = useTranslation();
  if (findings.every(({ severity }) => severity === "harmless")) {
    return (
      <Notice tone="ok" icon={CircleCheck}>
        {t("health.nothingSerious")}
      </Notice>
    );
  }
  const stoppers = findings.filter(({ severity }) => severity === "stops-dsh");
  if (stoppers.length === 0) return null;
  const mendsAll = stoppers.every(({ repairable }) => repairable);
  return (
    <Notice tone="danger" icon={OctagonAlert}>
      <strong>{t("health.stopped")}</strong>
      <span>{t(mendsAll ? "health.stoppedMendable" : "health.stoppedByHand")}</span>
      {dsh !== "stopped" && (
        <span>
          {t(`health.quitFirst.${dsh}`)} {t("health.howToQuit")}
        </span>
      )}
    </Notice>
  );
}

/** Leads from the session list to the Health screen. */
export function StoppedNotice() {
  const { t } = useTranslation();
  const diagnosis = useDiagnosis().data;
  if (!diagnosis || !stopsDsh(diagnosis)) return null;
  return (
    <Notice
      tone="danger"
      icon={OctagonAlert}
      action={<Button onClick={() => showScreen("health")}>{t("health.seeWhy")}</Button>}
    >
      {t("health.stopped")}
    </Notice>
  );
}
