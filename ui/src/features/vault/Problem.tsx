import { Notice } from "@/components/Notice";
import { explain } from "@/i18n/explain";

export function Problem({ error }: { error: unknown }) {
  if (!error) return null;
  const { message, hint } = explain(error);
  return (
    <Notice tone="danger">
      {message} {hint}
    </Notice>
  );
}
