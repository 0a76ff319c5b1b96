import type { LucideIcon } from "lucide-react";
import type { ComponentProps } from "react";
import { showToast } from "./toasts";

interface Props extends ComponentProps<"button"> {
  tone?: "plain" | "primary" | "danger" | "quiet" | "link";
  /** Why it cannot be used. It stays focusable, and says so when pressed. */
  blocked?: string;
}

export function Button({ tone = "plain", blocked, onClick, title, ...props }: Props) {
  return (
    <button
      type="button"
      className={`button ${tone}`}
      aria-disabled={blocked ? true : undefined}
      title={blocked ?? title}
      onClick={blocked ? () => showToast({ message: blocked }) : onClick}
      {...props}
    />
  );
}

export function IconButton({
  icon: Icon,
  label,
  small,
  ...props
}: Props & { icon: LucideIcon; label: string; small?: boolean }) {
  return (
    <Button aria-label={label} title={label} data-icon={small ? "small" : true} {...props}>
      <Icon />
    </Button>
  );
}
