import { t } from "i18next";
import { queryClient, startupQuery } from "@/api/queries";

/** Why nothing in the open home can be changed. The window is drawn anew for each home. */
export function whyReadOnly(): string | undefined {
  const reason = queryClient.getQueryData(startupQuery.queryKey)?.home?.readOnly;
  return reason ? t(`readOnly.why.${reason}`) : undefined;
}
