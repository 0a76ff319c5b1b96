import { t } from "i18next";
import type { Overview } from "@/api/generated/Overview";
import { runJob } from "@/api/jobs";
import { overviewQuery, queryClient } from "@/api/queries";
import { call } from "@/api/shell";
import { refreshHome } from "@/api/updates";
import { showToast, type Toast } from "@/components/toasts";

export type LinkState = Pick<Overview, "link" | "dsh">;

/** The words of the button that installs or upgrades the link; none if it is up to date. */
export function installLabel({ link }: LinkState): string | undefined {
  if (!link.installed) return t("link.install");
  return link.outdated ? t("link.upgrade") : undefined;
}

export function describeLink({ link, dsh }: LinkState): string {
  if (link.limit) return t(`link.limit.${link.limit.code}`);
  if (!link.installed) return t("link.state.absent");
  if (link.connected) return t("link.state.connected");
  return t(dsh === "running" ? "link.state.silent" : "link.state.waiting");
}

/** Also applies the changes that were waiting. Says whether DSH now takes changes. */
export async function installLink(): Promise<boolean> {
  const link = await runJob("link", (job) => call("install_link", { job })).finally(refreshHome);
  const dsh = queryClient.getQueryData(overviewQuery.queryKey)?.dsh ?? "stopped";
  showToast({ message: t("link.installed"), hint: describeLink({ link, dsh }) });
  return link.connected && link.limit === null;
}

export async function uninstallLink() {
  await runJob("link", (job) => call("uninstall_link", { job })).finally(refreshHome);
}

/** For a toast about a change that DSH holds up: a button that installs the link and goes on. */
export function linkOffer(goOn?: () => unknown): NonNullable<Toast["actions"]> {
  const overview = queryClient.getQueryData(overviewQuery.queryKey);
  const label = overview && installLabel(overview);
  return label ? [{ label, run: async () => (await installLink()) && goOn?.() }] : [];
}
