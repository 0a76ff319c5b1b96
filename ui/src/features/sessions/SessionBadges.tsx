import { useTranslation } from "react-i18next";
import type { Session } from "@/api/generated/Session";
import { Badge, type Tone } from "@/components/Badge";

/** Two at most, the most pressing first, so that the title keeps its room. */
export function SessionBadges({ session }: { session: Session }) {
  const { t } = useTranslation();
  const { trouble, activity, formatAge, kind } = session;
  const badges: [label: string | false | null, tone?: Tone][] = [
    [trouble && t(`badge.trouble.${trouble}`), trouble === "stops-dsh" ? "danger" : "warn"],
    [session.held && t("badge.held"), "ok"],
    [activity && t(`link.activity.${activity}`), activity === "idle" ? "plain" : "ok"],
    [session.pending && t("badge.pending"), "info"],
    [session.tags.join(" · "), "info"],
    [formatAge !== "current" && t(`badge.${formatAge}`)],
    [session.pinned && t("badge.pinned")],
    [session.archived && t("badge.archived")],
    [kind !== "main" && t(`badge.${kind}`)],
    [session.imported && t("badge.imported")],
  ];
  return badges
    .filter(([label]) => label)
    .slice(0, 2)
    .map(([label, tone]) => (
      <Badge key={String(label)} tone={tone}>
        {label}
      </Badge>
    ));
}
