import { t } from "i18next";
import { call } from "@/api/shell";
import { showToast } from "./toasts";

export async function copyText(text: string) {
  await call("copy_text", { text });
  showToast({ message: t("common.copied") });
}
