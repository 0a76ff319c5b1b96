import { ChevronDown } from "lucide-react";
import type { ReactNode } from "react";
import { Button } from "./Button";
import { DropdownMenu, type MenuItem } from "./Menu";

interface ChipProps {
  isSet: boolean;
  groups: () => MenuItem[][];
  label?: string;
  children: ReactNode;
}

/** One filter, which opens its choices. */
export function Chip({ isSet, groups, label, children }: ChipProps) {
  return (
    <DropdownMenu groups={groups} align="start">
      <Button tone="quiet" data-set={isSet || undefined} aria-label={label} title={label}>
        <span className="clip">{children}</span>
        <ChevronDown />
      </Button>
    </DropdownMenu>
  );
}
