import { Database, Lock } from "lucide-react";
import { useTranslation } from "react-i18next";
import type { SqliteStore } from "@/api/generated/SqliteStore";
import { Notice } from "@/components/Notice";
import { whyReadOnly } from "./readOnly";

export function ReadOnlyNotice() {
  const { t } = useTranslation();
  const reason = whyReadOnly();
  if (!reason) return null;
  return (
    <Notice icon={Lock}>
      {reason} {t("readOnly.stillWorks")}
    </Notice>
  );
}

export function StoreNotice({ store: { sessions, unlisted } }: { store: SqliteStore }) {
  const { t } = useTranslation();
  const counted = (count: number) => ({ what: t("count.sessions", { count }) });
  const sentences = [t("sqliteStore.lead")];
  if (unlisted > 0) sentences.push(t("sqliteStore.unlisted", counted(unlisted)));
  if (sessions > unlisted) sentences.push(t("sqliteStore.stale", counted(sessions - unlisted)));
  return (
    <Notice tone="info" icon={Database}>
      {sentences.join(" ")}
    </Notice>
  );
}
