import { X } from "lucide-react";
import type { KeyboardEvent } from "react";
import { useTranslation } from "react-i18next";
import { useView } from "@/app/view";
import { IconButton } from "@/components/Button";
import { SearchField } from "@/components/SearchField";
import { COMMAND_KEY, isComposing } from "@/lib/keys";

const setFilter = (filter: string) => useView.setState({ filter });

export function FilterBox({ onLeave }: { onLeave: () => void }) {
  const { t } = useTranslation();
  const filter = useView((view) => view.filter);

  function onKeyDown(event: KeyboardEvent) {
    if (isComposing(event.nativeEvent)) return;
    if (event.key === "Escape") setFilter("");
    if (event.key === "Enter" || event.key === "ArrowDown") {
      event.preventDefault();
      onLeave();
    }
  }

  return (
    <SearchField label={t("search.box")} value={filter} onChange={setFilter} onKeyDown={onKeyDown}>
      {filter ? (
        <IconButton icon={X} tone="quiet" label={t("search.clear")} onClick={() => setFilter("")} />
      ) : (
        <kbd title={t("search.palette.label")}>{COMMAND_KEY} K</kbd>
      )}
    </SearchField>
  );
}
