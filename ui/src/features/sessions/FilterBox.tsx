import { Search, X } from "lucide-react";
import { type KeyboardEvent, useRef } from "react";
import { useTranslation } from "react-i18next";
import { useView } from "@/app/view";
import { IconButton } from "@/components/Button";
import { COMMAND_KEY, isComposing } from "@/lib/keys";
import { useShortcut } from "@/lib/useShortcut";

const setFilter = (filter: string) => useView.setState({ filter });

export function FilterBox({ onLeave }: { onLeave: () => void }) {
  const { t } = useTranslation();
  const filter = useView((view) => view.filter);
  const input = useRef<HTMLInputElement>(null);
  useShortcut("k", (event) => {
    event.preventDefault();
    input.current?.focus();
    input.current?.select();
  });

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
        ref={input}
        type="text"
        aria-label={t("list.filter")}
        placeholder={t("list.filter")}
        spellCheck={false}
        value={filter}
        onChange={({ target }) => setFilter(target.value)}
        onKeyDown={onKeyDown}
      />
      {filter ? (
        <IconButton
          icon={X}
          tone="quiet"
          label={t("list.clearFilter")}
          onClick={() => setFilter("")}
        />
      ) : (
        <kbd>{COMMAND_KEY} K</kbd>
      )}
    </label>
  );
}
