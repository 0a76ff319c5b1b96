import { EyeOff } from "lucide-react";
import { useTranslation } from "react-i18next";
import type { Masked } from "@/api/generated/Masked";
import type { Masking } from "@/api/generated/Masking";
import { Checkbox } from "@/components/Checkbox";
import { Notice } from "@/components/Notice";
import { facts } from "@/i18n/format";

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

/** `masked` is undefined until it is known. */
export function MaskingNotice({ masking, masked }: { masking: Masking; masked?: Masked[] }) {
  const { t } = useTranslation();
  if (masking === "nothing") return <Notice tone="warn">{t("export.unmasked")}</Notice>;
  const parts = masked?.map(({ kind, count }) => `${t(`export.kind.${kind}`)} × ${count}`) ?? [];
  const found =
    parts.length > 0 ? t("export.found", { what: facts(...parts) }) : t("export.foundNothing");
  return (
    <Notice tone="info" icon={EyeOff}>
      {masked ? found : t("working.preview")} {t("export.canMiss")}
    </Notice>
  );
}
