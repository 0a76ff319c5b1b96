import { useTranslation } from "react-i18next";
import { setListFilters, useView } from "@/app/view";
import { Chip } from "@/components/Chip";
import { showDialog } from "@/components/Dialog";
import type { MenuItem } from "@/components/Menu";
import { TextDialog } from "@/components/TextDialog";
import { PERIODS } from "@/features/search/filters";
import { TagFilter } from "@/features/tags/TagFilter";
import { facts, formatBytes } from "@/i18n/format";
import { lastSegment } from "@/lib/paths";
import { type ListFilters, NO_LIST_FILTERS } from "./listFilters";

const INCLUSIONS = ["with", "without", "only"] as const;
const STATES = ["open", "troubled", "old"] as const;
const SIZES = [1e6, 1e7];

export function ListFilterBar() {
  const { t } = useTranslation();
  const filters = useView((view) => view.listFilters);
  const isArchive = useView((view) => view.scope.kind === "archived");
  const { archived, period, changed } = filters;

  /** Choosing it again takes it off. */
  function choice<Name extends keyof ListFilters>(
    label: string,
    name: Name,
    value: ListFilters[Name],
  ): MenuItem {
    const checked = filters[name] === value;
    const run = () => setListFilters({ [name]: checked ? NO_LIST_FILTERS[name] : value });
    return { label, checked, run };
  }

  const inclusions = INCLUSIONS.map((it) => choice(t(`search.archived.${it}`), "archived", it));
  const periods = PERIODS.filter((it) => it !== "custom").map((it) =>
    choice(t(`search.period.${it}`), "period", it),
  );
  const more = [
    STATES.map((state) => choice(t(`list.state.${state}`), "state", state)),
    [
      choice(t("list.noTurns"), "empty", true),
      ...SIZES.map((it) => choice(t("list.atLeast", { size: formatBytes(it) }), "largerThan", it)),
    ],
    [
      changed === null
        ? { label: t("list.changedAsk"), run: () => showDialog(<ChangedFileDialog />) }
        : choice(t("list.changed", { name: lastSegment(changed) }), "changed", changed),
    ],
  ];
  const summary = facts(
    ...more.flat().map((item) => "checked" in item && item.checked && item.label),
  );
  return (
    <fieldset className="search-filters" aria-label={t("search.filters")}>
      {!isArchive && (
        <Chip isSet={archived !== "with"} groups={() => [inclusions]}>
          {t(`search.archived.${archived}`)}
        </Chip>
      )}
      <Chip isSet={period !== "any"} groups={() => [periods]}>
        {t(`search.period.${period}`)}
      </Chip>
      <TagFilter />
      <Chip isSet={summary !== ""} groups={() => more}>
        {summary || t("list.moreFilters")}
      </Chip>
    </fieldset>
  );
}

function ChangedFileDialog() {
  const { t } = useTranslation();
  return (
    <TextDialog
      title={t("list.changedTitle")}
      lead={t("list.changedLead")}
      label={t("list.changedLabel")}
      confirmLabel={t("sync.show")}
      onConfirm={(path) => setListFilters({ changed: path.trim().replace(/^"(.*)"$/, "$1") })}
    />
  );
}
