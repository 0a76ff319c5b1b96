import type { LucideIcon } from "lucide-react";
import type { ComponentProps, ReactNode } from "react";

export interface EntryProps extends ComponentProps<"button"> {
  icon: LucideIcon;
  label: string;
  qualifier?: string;
  aside?: ReactNode;
  current?: boolean;
}

export function Entry({ icon: Icon, label, qualifier, aside, current, ...props }: EntryProps) {
  return (
    <button
      type="button"
      className="sidebar-entry"
      aria-current={current ? "page" : undefined}
      {...props}
    >
      <Icon />
      <span className="clip">
        {label} {qualifier && <small>{qualifier}</small>}
      </span>
      <small>{aside}</small>
    </button>
  );
}
