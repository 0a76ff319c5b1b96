import { useQuery } from "@tanstack/react-query";
import { ChevronDown, CircleArrowUp, ListChecks, Upload } from "lucide-react";
import { useTranslation } from "react-i18next";
import { countsQuery } from "@/api/list";
import { useView } from "@/app/view";
import { Button } from "@/components/Button";
import { DropdownMenu, type MenuItem } from "@/components/Menu";
import { exportSessions } from "@/features/changes/export";
import { showUpgradeAll } from "@/features/changes/UpgradeDialog";
import { selectAll } from "./SessionList";
import { SORTS } from "./scope";
import type { Rows } from "./useRows";

export function ListMenu({ rows }: { rows: Rows }) {
  const { t } = useTranslation();
  const current = useView((view) => view.sort);
  // Results are in the order of their rank, and include subagents.
  const isSearch = useView((view) => view.filter.trim() !== "");
  const hasOld = Boolean(useQuery(countsQuery(false)).data?.old);

  function groups(): MenuItem[][] {
    const { scope, reversed, showSubagents } = useView.getState();
    const arrangement = [
      SORTS.map((sort) => ({
        label: t(`list.sort.${sort}`),
        checked: sort === current,
        run: () => useView.setState({ sort, reversed: false }),
      })),
      [
        {
          label: t("list.reverse"),
          checked: reversed,
          run: () => useView.setState({ reversed: !reversed }),
        },
        {
          label: t("list.showSubagents"),
          checked: showSubagents,
          run: () => useView.setState({ showSubagents: !showSubagents }),
        },
      ],
    ];
    return [
      ...(isSearch ? [] : arrangement),
      [
        {
          label: t("list.selectAll"),
          icon: ListChecks,
          run: () => selectAll(rows),
        },
        scope.kind === "workspace"
          ? { label: t("list.exportWorkspace"), icon: Upload, run: () => exportSessions(scope) }
          : {
              label: t("list.exportAll"),
              icon: Upload,
              run: () => exportSessions({ kind: "all" }),
            },
      ],
      hasOld ? [{ label: t("list.upgradeAll"), icon: CircleArrowUp, run: showUpgradeAll }] : [],
    ];
  }

  return (
    <DropdownMenu groups={groups}>
      <Button tone="quiet" title={t("list.options")}>
        {isSearch ? t("search.bestFirst") : t(`list.sort.${current}`)}
        <ChevronDown />
      </Button>
    </DropdownMenu>
  );
}
