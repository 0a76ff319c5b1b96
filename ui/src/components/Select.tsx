import { ChevronDown } from "lucide-react";
import { Button } from "./Button";
import { DropdownMenu } from "./Menu";

interface Props<Value> {
  label: string;
  value: Value;
  options: [value: Value, label: string][];
  onChange: (value: Value) => void;
}

/** One of several choices, in a menu. */
export function Select<Value>({ label, value, options, onChange }: Props<Value>) {
  const items = options.map(([option, text]) => ({
    label: text,
    checked: option === value,
    run: () => onChange(option),
  }));
  const shown = items.find(({ checked }) => checked)?.label;
  return (
    <DropdownMenu groups={() => [items]}>
      <Button aria-label={`${label}: ${shown}`}>
        <span className="clip">{shown}</span>
        <ChevronDown />
      </Button>
    </DropdownMenu>
  );
}
