import { useId } from "react";

interface Props<Value> {
  label: string;
  value: Value;
  options: [value: Value, label: string][];
  onChange: (value: Value) => void;
}

/** A few short choices side by side, with their label. */
export function Segments<Value extends string>({ label, value, options, onChange }: Props<Value>) {
  const id = useId();
  return (
    <div className="setting">
      <span id={id}>{label}</span>
      <div className="segments" role="radiogroup" aria-labelledby={id}>
        {options.map(([option, text]) => (
          <label key={option}>
            <input
              type="radio"
              name={id}
              checked={option === value}
              onChange={() => onChange(option)}
            />
            {text}
          </label>
        ))}
      </div>
    </div>
  );
}
