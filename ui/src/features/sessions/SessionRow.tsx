import { ExternalLink } from "lucide-react";
import { memo } from "react";
import { useTranslation } from "react-i18next";
import type { Session } from "@/api/generated/Session";
import { Badge } from "@/components/Badge";
import { IconButton } from "@/components/Button";
import { openInDsh } from "@/features/link/openInDsh";
import { ExcerptLine, Marked } from "@/features/search/Marked";
import { facts, formatAge, formatBytes, titleOf } from "@/i18n/format";
import { lastSegment } from "@/lib/paths";
import type { DateGroup } from "./dateHeadings";
import { SessionBadges } from "./SessionBadges";
import type { Row } from "./useRows";

const ROW_HEIGHT = 59;
const LINE_HEIGHT = 19;
const INDENT = 16;
const MOST_INDENTS = 4;
export const HEADING_HEIGHT = 26;

export const rowElementId = (id: string) => `row-${id}`;

/** Excerpts take the place of the second line. */
export function rowHeight(row: Row | undefined): number {
  return ROW_HEIGHT + LINE_HEIGHT * Math.max(0, (row?.hit?.excerpts.length ?? 0) - 1);
}

interface Props {
  index: number;
  top: number;
  /** It is the first of these, and has their heading above it. */
  group?: DateGroup;
  /** The title of its workspace. */
  workspace?: string;
  total: number;
  now: number;
  /** It is among search results. */
  found: boolean;
  selected: boolean;
  current: boolean;
}

export const SessionRow = memo(
  ({ index, top, group, workspace, total, now, found, selected, current, ...row }: Props & Row) => {
    const { t } = useTranslation();
    const { id, hit, session, depth = 0 } = row;
    const shown = row.session ? row.session : row.hit;
    const excerpts = hit?.excerpts ?? [];
    const element = (
      // biome-ignore lint/a11y/useFocusableInteractive: the list keeps the focus and names its active row
      <div
        id={rowElementId(id)}
        className="session-row"
        role="option"
        aria-selected={selected}
        aria-posinset={index + 1}
        aria-setsize={total}
        data-current={current || undefined}
        style={{
          top: group ? top + HEADING_HEIGHT : top,
          height: rowHeight(row) - 2,
          marginLeft: INDENT * Math.min(depth, MOST_INDENTS),
        }}
      >
        <div className="headline">
          <span className="clip">
            {hit?.title ? <Marked spans={hit.heading} /> : titleOf(shown)}
          </span>
          {session?.inStore && <Badge tone="info">{t("sqliteStore.badge")}</Badge>}
          {session ? <SessionBadges session={session} /> : <Badge>{t("search.inTrash")}</Badge>}
          <small>{formatAge(shown.updatedAt, now)}</small>
          {found && session && (
            <IconButton
              icon={ExternalLink}
              tone="quiet"
              label={t("action.open-in-dsh")}
              tabIndex={-1}
              small
              onClick={() => openInDsh(id)}
            />
          )}
        </div>
        {excerpts.map((excerpt, at) => (
          <ExcerptLine key={excerpt.entry + excerpt.kind} excerpt={excerpt} index={at} />
        ))}
        {session && found && !hit && (
          <small className="excerpt">
            <span>{t("search.byName")}</span>
            <span className="clip">{facts(session.cwd && lastSegment(session.cwd), id)}</span>
          </small>
        )}
        {session && (!found || hit?.excerpts.length === 0) && (
          <small className="clip">
            <Facts session={session} workspace={workspace} isNested={depth > 0} />
          </small>
        )}
      </div>
    );
    return (
      <>
        {group && (
          <small className="date-heading" style={{ top }} aria-hidden>
            {t(`list.group.${group}`)}
          </small>
        )}
        {element}
      </>
    );
  },
);

function Facts(props: { session: Session; workspace?: string; isNested: boolean }) {
  const { session, workspace, isNested } = props;
  const { t } = useTranslation();
  const { cwd, turns, bytes, subagents, images } = session;
  return facts(
    !isNested && (workspace ?? (cwd && lastSegment(cwd))),
    turns > 0 && t("count.turns", { count: turns }),
    formatBytes(bytes),
    subagents > 0 && t("count.subagents", { count: subagents }),
    images > 0 && t("count.images", { count: images }),
  );
}
