import "./messages.css";
import { useTranslation } from "react-i18next";

/** Enough digits for any turn, and few enough for the core's numbers. */
const MOST_DIGITS = 9;

/** The first and the last turn, as typed. */
export type TypedTurns = [first: string, last: string];

/** An empty field stands for the other one, and never for more turns than were typed. */
export function rangeOf([first, last]: TypedTurns) {
  return { first: Number(first || last), last: Number(last || first) };
}

interface Props {
  value: TypedTurns;
  onChange: (value: TypedTurns) => void;
}

export function TurnFields({ value: [first, last], onChange }: Props) {
  const { t } = useTranslation();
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
    <div className="turn-range">
      {field(t("message.firstTurn"), first, (typed) => onChange([typed, last]))}
      {field(t("message.lastTurn"), last, (typed) => onChange([first, typed]))}
    </div>
  );
}
