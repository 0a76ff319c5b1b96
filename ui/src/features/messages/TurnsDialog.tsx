import { useState } from "react";
import { useTranslation } from "react-i18next";
import { PlanDialog } from "@/features/changes/PlanDialog";
import { rangeOf, TurnFields, type TypedTurns } from "./TurnFields";

interface Props {
  id: string;
  action: "hide" | "unhide";
  initial: TypedTurns;
  replanned?: boolean;
}

/** Hides a range of turns from the model, or shows it again. */
export function TurnsDialog({ id, action, initial, replanned }: Props) {
  const { t } = useTranslation();
  const [typed, setTyped] = useState(initial);
  return (
    <PlanDialog
      request={{ action, id, messages: [], turns: rangeOf(typed) }}
      title={t(`message.${action}TurnsTitle`)}
      lead={t("context.lead")}
      replanned={replanned}
      again={<TurnsDialog id={id} action={action} initial={typed} replanned />}
      choices={<TurnFields value={typed} onChange={setTyped} />}
    />
  );
}
