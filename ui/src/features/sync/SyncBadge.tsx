import { useQuery } from "@tanstack/react-query";
import { useTranslation } from "react-i18next";
import { Badge } from "@/components/Badge";
import { syncQuery } from "./queries";

export function SyncBadge() {
  const { t } = useTranslation();
  const status = useQuery(syncQuery).data;
  if (!status?.vaults.length) return null;
  const failure = status.failures[0];
  // A turn that is under way elsewhere needs nothing of the user.
  const count = status.waiting.filter(({ reason }) => reason !== "turn-under-way").length;
  if (failure?.code === "vault-unreachable" || failure?.code === "vault-missing") {
    return <Badge tone="warn">{t("sync.offline")}</Badge>;
  }
  if (failure) return <Badge tone="danger">{t("backups.failed")}</Badge>;
  return count > 0 && <Badge tone="warn">{t("sync.waitingShort", { count })}</Badge>;
}
