import { t } from "i18next";
import { ChevronRight } from "lucide-react";
import { useTranslation } from "react-i18next";
import { facts } from "@/i18n/format";
import type { Work } from "./workings";

interface Props {
  work: Work;
  isOpen: boolean;
  onToggle: () => void;
}

export function WorkingsLine({ work, isOpen, onToggle }: Props) {
  useTranslation();
  return (
    <button type="button" className="aside workings" aria-expanded={isOpen} onClick={onToggle}>
      <ChevronRight />
      <span className="clip">{describeWork(work)}</span>
    </button>
  );
}

export function describeWork(work: Work): string {
  const { seconds, filesRead, filesChanged, commands, otherCalls, failures, hasReasoning } = work;
  const calls = facts(
    filesRead > 0 && t("workings.read", { count: filesRead }),
    filesChanged > 0 && t("workings.changed", { count: filesChanged }),
    commands > 0 && t("workings.ran", { count: commands }),
    otherCalls > 0 && t("workings.called", { count: otherCalls }),
    failures > 0 && t("workings.failed", { count: failures }),
  );
  if (!calls && !hasReasoning) return t("workings.context");
  if (seconds === 0) return facts(t("workings.worked"), calls);
  return facts(t("workings.workedFor", { time: describeSeconds(seconds) }), calls);
}

function describeSeconds(total: number): string {
  const [hours, minutes] = [Math.floor(total / 3600), Math.floor(total / 60) % 60];
  if (hours > 0) return t("workings.hours", { hours, minutes });
  if (minutes > 0) return t("workings.minutes", { minutes, seconds: total % 60 });
  return t("workings.seconds", { seconds: total });
}
