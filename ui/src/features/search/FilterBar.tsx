import { useQuery } from "@tanstack/react-query";
import { Archive } from "lucide-react";
import { useTranslation } from "react-i18next";
import type { TextKind } from "@/api/generated/TextKind";
import { overviewQuery } from "@/api/queries";
import { showScope, useView } from "@/app/view";
import { Chip } from "@/components/Chip";
import { type Scope, sameScope } from "@/features/sessions/scope";
import { workspaceQualifier } from "@/features/sidebar/qualifier";
import { TagFilter } from "@/features/tags/TagFilter";
import { facts } from "@/i18n/format";
import { KINDS, NO_FILTERS, PERIODS, useFilters } from "./filters";

const INCLUSIONS = ["with", "without", "only"] as const;

export function FilterBar() {
  const { t } = useTranslation();
  const period = useFilters((filters) => filters.period);
  const periods = () => [
    PERIODS.map((each) => ({
      label: t(`search.period.${each}`),
      checked: each === period,
      run: () => useFilters.setState({ period: each }),
    })),
  ];
  return (
    <fieldset className="search-filters" aria-label={t("search.filters")}>
      <WorkspaceFilter />
      <Chip isSet={period !== "any"} groups={periods}>
        {t(`search.period.${period}`)}
      </Chip>
      <TagFilter />
      <KindFilter />
      <PlaceFilter />
      {period === "custom" && (
        <div className="search-dates">
          <Day name="from" />
          <Day name="until" />
        </div>
      )}
    </fieldset>
  );
}

/** It is the sidebar's choice, so the two never disagree. */
function WorkspaceFilter() {
  const { t } = useTranslation();
  const current = useView((view) => view.scope);
  const workspaces = useQuery(overviewQuery).data?.workspaces ?? [];
  const choice = (scope: Scope, label: string) => ({
    label,
    checked: sameScope(scope, current),
    run: () => showScope(scope, useView.getState().listFilters.tag),
  });
  const groups = [
    [choice({ kind: "all" }, t("search.allWorkspaces"))],
    workspaces.map((each) =>
      choice(
        { kind: "workspace", path: each.path },
        facts(each.title, workspaceQualifier(each, workspaces)),
      ),
    ),
    (["ungrouped", "pinned", "archived"] as const).map((kind) =>
      choice({ kind }, t(`sidebar.${kind}`)),
    ),
  ];
  return (
    <Chip isSet={current.kind !== "all"} groups={() => groups}>
      {groups.flat().find(({ checked }) => checked)?.label}
    </Chip>
  );
}

function KindFilter() {
  const { t } = useTranslation();
  const kinds = useFilters((filters) => filters.kinds);
  const choose = (kinds: TextKind[]) => () => useFilters.setState({ kinds });
  const groups = () => [
    [{ label: t("search.allKinds"), checked: kinds.length === 0, run: choose([]) }],
    KINDS.map((kind) => ({
      label: t(`search.kind.${kind}`),
      checked: kinds.includes(kind),
      run: choose(KINDS.filter((other) => kinds.includes(other) !== (other === kind))),
    })),
  ];
  const [first, second] = kinds;
  const one = first ? t(`search.kind.${first}`) : t("search.allKinds");
  return (
    <Chip isSet={kinds.length > 0} groups={groups}>
      {second ? t("search.someKinds", { count: kinds.length }) : one}
    </Chip>
  );
}

function PlaceFilter() {
  const { t } = useTranslation();
  const filters = useFilters();
  const places = ["archived", "trash"] as const;
  const groups = () =>
    places.map((place) =>
      INCLUSIONS.map((inclusion) => ({
        label: t(`search.${place}.${inclusion}`),
        checked: filters[place] === inclusion,
        run: () => useFilters.setState({ [place]: inclusion }),
      })),
    );
  const changed = places.filter((place) => filters[place] !== NO_FILTERS[place]);
  const summary = facts(...changed.map((place) => t(`search.${place}.${filters[place]}`)));
  return (
    <Chip isSet={changed.length > 0} groups={groups} label={facts(t("search.places"), summary)}>
      {summary || <Archive />}
    </Chip>
  );
}

function Day({ name }: { name: "from" | "until" }) {
  const { t } = useTranslation();
  const day = useFilters((filters) => filters[name]);
  return (
    <label>
      {t(`search.${name}`)}
      <input
        className="field"
        type="date"
        value={day}
        onChange={({ target }) => useFilters.setState({ [name]: target.value })}
      />
    </label>
  );
}
