import { useTranslation } from "react-i18next";
import type { Masking } from "@/api/generated/Masking";
import { Checkbox } from "@/components/Checkbox";

interface Props {
  value: Masking;
  /** Why it matters here. */
  hint: string;
  onChange: (masking: Masking) => void;
}

export function MaskingChoice({ value, hint, onChange }: Props) {
  const { t } = useTranslation();
  return (
    <>
      <Checkbox
        label={t("export.secrets")}
        hint={hint}
        checked={value !== "nothing"}
        onChange={(masks) => onChange(masks ? "secrets" : "nothing")}
      />
      <Checkbox
        label={t("export.personal")}
        hint={t("export.personalHint")}
        checked={value === "secrets-and-personal"}
        onChange={(masks) => onChange(masks ? "secrets-and-personal" : "secrets")}
      />
    </>
  );
}
