import { memo } from "react";
import { useTranslation } from "react-i18next";
import type { Session } from "@/api/generated/Session";
import { facts, formatAge, formatBytes, titleOf } from "@/i18n/format";
import { SessionBadges } from "./SessionBadges";

export const ROW_HEIGHT = 59;

export const rowElementId = (id: string) => `row-${id}`;

interface Props {
  session: Session;
  index: number;
  total: number;
  now: number;
  selected: boolean;
  current: boolean;
}

export const SessionRow = memo(({ session, index, total, now, selected, current }: Props) => {
  const { t } = useTranslation();
  const { turns, bytes, subagents, images } = session;
  return (
    // biome-ignore lint/a11y/useFocusableInteractive: the list keeps the focus and names its active row
    <div
      id={rowElementId(session.id)}
      className="session-row"
      role="option"
      aria-selected={selected}
      aria-posinset={index + 1}
      aria-setsize={total}
      data-current={current || undefined}
      style={{ top: index * ROW_HEIGHT, height: ROW_HEIGHT - 2 }}
    >
      <div className="headline">
        <span className="clip">{titleOf(session)}</span>
        <SessionBadges session={session} />
        <small>{formatAge(session.updatedAt, now)}</small>
      </div>
      <small className="clip">
        {facts(
          turns > 0 && t("count.turns", { count: turns }),
          formatBytes(bytes),
          subagents > 0 && t("count.subagents", { count: subagents }),
          images > 0 && t("count.images", { count: images }),
        )}
      </small>
    </div>
  );
});
