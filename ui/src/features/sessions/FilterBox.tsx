import { Search, X } from "lucide-react";
import type { KeyboardEvent } from "react";
import { useTranslation } from "react-i18next";
import { useView } from "@/app/view";
import { IconButton } from "@/components/Button";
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
    <label className="filter-box">
      <Search />
      <input
        type="text"
        aria-label={t("search.box")}
        placeholder={t("search.box")}
        spellCheck={false}
        value={filter}
        onChange={({ target }) => setFilter(target.value)}
        onKeyDown={onKeyDown}
      />
      {filter ? (
        <IconButton icon={X} tone="quiet" label={t("search.clear")} onClick={() => setFilter("")} />
      ) : (
        <kbd title={t("search.palette.label")}>{COMMAND_KEY} K</kbd>
      )}
    </label>
  );
}
