import type { Settings } from "@/api/generated/Settings";
import { queryClient, startupQuery } from "@/api/queries";

/** Shows the settings that a call has saved. */
export async function adopt(saving: Promise<Settings>) {
  const settings = await saving;
  queryClient.setQueryData(
    startupQuery.queryKey,
    (startup) => startup && { ...startup, settings, settingsFailure: null },
  );
}
