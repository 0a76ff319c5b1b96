import { useQuery } from "@tanstack/react-query";
import { useTranslation } from "react-i18next";
import { overviewQuery } from "@/api/queries";
import { useView } from "@/app/view";
import { Button } from "@/components/Button";
import { Notice } from "@/components/Notice";
import { whyReadOnly } from "@/features/home/readOnly";
import { locate, regroup } from "./actions";

/** What can be done about the sessions in the list, if their workspace is lost or they have none. */
export function ScopeNotice() {
  const { t } = useTranslation();
  const scope = useView((view) => view.scope);
  const workspaces = useQuery(overviewQuery).data?.workspaces ?? [];
  const link = (label: string, run: () => unknown) => (
    <Button tone="link" blocked={whyReadOnly()} onClick={run}>
      {label}
    </Button>
  );
  if (scope.kind === "ungrouped") {
    return <Notice action={link(t("workspaces.regroup"), regroup)}>{t("workspaces.none")}</Notice>;
  }
  const lost = workspaces.find(
    ({ path, missing }) => missing && scope.kind === "workspace" && scope.path === path,
  );
  if (!lost) return null;
  return (
    <Notice tone="warn" action={link(t("workspaces.locate"), () => locate(lost))}>
      {t("workspaces.gone")}
    </Notice>
  );
}
