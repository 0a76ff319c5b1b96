import { useTranslation } from "react-i18next";
import { setListFilters, useView } from "@/app/view";
import { Chip } from "@/components/Chip";
import { useTags } from "./useTags";

export function TagFilter() {
  const { t } = useTranslation();
  const current = useView((view) => view.listFilters.tag);
  const tags = useTags();
  if (tags.length === 0 && current === null) return null;
  const choice = (tag: string | null) => ({
    label: tag ?? t("tags.any"),
    checked: tag === current,
    run: () => setListFilters({ tag }),
  });
  return (
    <Chip
      isSet={current !== null}
      groups={() => [[choice(null)], tags.map(([tag]) => choice(tag))]}
    >
      {current ?? t("tags.filter")}
    </Chip>
  );
}
