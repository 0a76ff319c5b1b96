import { useQuery } from "@tanstack/react-query";
import { useTranslation } from "react-i18next";
import { Badge } from "@/components/Badge";
import { formatAge } from "@/i18n/format";
import { useNow } from "@/lib/useNow";
import { statusQuery } from "./queries";

export function BackupsBadge() {
  const { t } = useTranslation();
  const now = useNow();
  const { data: status, isError } = useQuery(statusQuery);
  if (isError || status?.hasFailed) return <Badge tone="danger">{t("backups.failed")}</Badge>;
  if (!status) return null;
  if (status.overdue) return <Badge tone="warn">{t("backups.overdue")}</Badge>;
  return status.lastSavedAt === null ? null : formatAge(status.lastSavedAt, now);
}
