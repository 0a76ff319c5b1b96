import { Info, type LucideIcon, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import type { Tone } from "./Badge";

interface Props {
  tone?: Tone;
  icon?: LucideIcon;
  action?: ReactNode;
  children: ReactNode;
}

export function Notice({ tone = "plain", icon, action, children }: Props) {
  const alarming = tone === "warn" || tone === "danger";
  const Icon = icon ?? (alarming ? TriangleAlert : Info);
  return (
    <div className={`notice ${tone}`} role={alarming ? "alert" : "note"}>
      <Icon />
      <p>{children}</p>
      {action}
    </div>
  );
}
