import { useTranslation } from "react-i18next";
import { Segments } from "@/components/Segments";

export const AGES = [7, 30, 90];

export function AgeChoice({ days, onChange }: { days: number; onChange: (days: number) => void }) {
  const { t } = useTranslation();
  return (
    <Segments
      label={t("cleanup.olderThan")}
      value={String(days)}
      options={[
        ["0", t("cleanup.any")],
        ...AGES.map((count): [string, string] => [String(count), t("cleanup.days", { count })]),
      ]}
      onChange={(days) => onChange(Number(days))}
    />
  );
}
