import { useState } from "react";
import { useTranslation } from "react-i18next";
import { PlanDialog } from "@/features/changes/PlanDialog";

/** Enough digits for any turn, and few enough for the core's numbers. */
const MOST_DIGITS = 9;

interface Props {
  id: string;
  action: "hide" | "unhide";
  /** The first and the last turn, as typed. */
  initial: [string, string];
  replanned?: boolean;
}

/** Hides a range of turns from the model, or shows it again. */
export function TurnsDialog({ id, action, initial, replanned }: Props) {
  const { t } = useTranslation();
  const [first, setFirst] = useState(initial[0]);
  const [last, setLast] = useState(initial[1]);
  // An empty field stands for the other one, and never for more turns than were typed.
  const turns = { first: Number(first || last), last: Number(last || first) };
  const field = (label: string, value: string, set: (value: string) => void) => (
    <label>
      {label}
      <input
        type="text"
        inputMode="numeric"
        className="field"
        maxLength={MOST_DIGITS}
        value={value}
        onChange={({ target }) => set(target.value.normalize("NFKC").replace(/\D/g, ""))}
      />
    </label>
  );
  return (
    <PlanDialog
      request={{ action, id, messages: [], turns }}
      title={t(`message.${action}TurnsTitle`)}
      lead={t("context.lead")}
      replanned={replanned}
      again={<TurnsDialog id={id} action={action} initial={[first, last]} replanned />}
      choices={
        <div className="turn-range">
          {field(t("message.firstTurn"), first, setFirst)}
          {field(t("message.lastTurn"), last, setLast)}
        </div>
      }
    />
  );
}
