import { t } from "i18next";
import type { HomeFolder } from "@/api/generated/HomeFolder";
import { HOME, queryClient, startupQuery } from "@/api/queries";
import { call } from "@/api/shell";
import { refreshHome } from "@/api/updates";
import { resetView } from "@/app/view";
import { closeDialog } from "@/components/Dialog";
import { dismissAllToasts } from "@/components/toasts";
import { forgetChanges } from "@/features/changes/run";

export async function openHome(folder: string) {
  enter(await call("open_home", { folder }));
}

export async function chooseHome() {
  const folder = await call("pick_folder", { title: t("home.chooseTitle") });
  if (folder) await openHome(folder);
}

export async function openSampleHome() {
  enter(await call("open_sample_home", {}));
}

/** Where DSH's folder is gone, a backup or an export still needs a home to go to. */
export async function ensureHome() {
  const isOpen = queryClient.getQueryData(startupQuery.queryKey)?.home;
  if (!isOpen) enter(await call("open_empty_home", {}));
}

function enter(home: HomeFolder) {
  const startup = queryClient.getQueryData(startupQuery.queryKey);
  if (!startup || startup.home?.path === home.path) return void refreshHome();
  // An Undo left on screen would name an operation of the other home.
  dismissAllToasts();
  forgetChanges();
  closeDialog();
  resetView();
  queryClient.setQueryData(startupQuery.queryKey, { ...startup, home, failure: null });
  void queryClient.resetQueries({ queryKey: HOME });
}
