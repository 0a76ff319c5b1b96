import { Search } from "lucide-react";
import type { KeyboardEvent, ReactNode } from "react";

interface Props {
  label: string;
  value: string;
  onChange: (value: string) => void;
  onKeyDown?: (event: KeyboardEvent) => void;
  /** Shown at its end. */
  children?: ReactNode;
}

export function SearchField({ label, value, onChange, onKeyDown, children }: Props) {
  return (
    <label className="filter-box">
      <Search />
      <input
        type="text"
        aria-label={label}
        placeholder={label}
        spellCheck={false}
        value={value}
        onChange={({ target }) => onChange(target.value)}
        onKeyDown={onKeyDown}
      />
      {children}
    </label>
  );
}
