import type { ReactNode } from "react";

interface Props {
  group: string;
  label: string;
  hint: string;
  checked: boolean;
  onChoose: () => void;
  /** A field that belongs to this choice. */
  children?: ReactNode;
}

/** One explained radio button, for a `fieldset.choices`. */
export function Choice({ group, label, hint, checked, onChoose, children }: Props) {
  return (
    <div className="choice">
      <label>
        <input type="radio" name={group} checked={checked} onChange={onChoose} />
        <span>{label}</span>
        <small>{hint}</small>
      </label>
      {children}
    </div>
  );
}
