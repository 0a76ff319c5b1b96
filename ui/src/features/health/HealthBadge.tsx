import { useQuery } from "@tanstack/react-query";
import { useMemo } from "react";
import { useTranslation } from "react-i18next";
import { Badge } from "@/components/Badge";
import { offersQuery } from "@/features/backups/queries";
import { stopsDsh, tally } from "./problems";
import { useDiagnosis } from "./useDiagnosis";

export function HealthBadge() {
  const { t } = useTranslation();
  const findings = useDiagnosis().data?.findings;
  const { serious, mendable } = useMemo(() => tally(findings ?? []), [findings]);
  const offers = useQuery(offersQuery).data?.length ?? 0;
  if (!findings || serious + offers === 0) return null;
  return (
    <Badge tone={stopsDsh({ findings }) ? "danger" : "warn"}>
      {mendable > 0
        ? t("health.toRepair", { count: mendable })
        : t("health.toCheck", { count: serious || offers })}
    </Badge>
  );
}
