import { useTranslation } from "react-i18next";
import { Segments } from "@/components/Segments";

export const AGES = [7, 30, 90];

export function AgeChoice({ days, onChange }: { days: number; onChange: (days: number) => void }) {
  const { t } = useTranslation();
  return (
    <Segments
      label={t("upkeep.olderThan")}
      value={String(days)}
      options={[
        ["0", t("upkeep.any")],
        ...AGES.map((count): [string, string] => [String(count), t("upkeep.days", { count })]),
      ]}
      onChange={(days) => onChange(Number(days))}
    />
  );
}
