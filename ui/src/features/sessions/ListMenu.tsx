import { ChevronDown, CircleArrowUp, ListChecks, Upload } from "lucide-react";
import { useTranslation } from "react-i18next";
import type { Session } from "@/api/generated/Session";
import { useView } from "@/app/view";
import { Button } from "@/components/Button";
import { DropdownMenu, type MenuItem } from "@/components/Menu";
import { exportSessions } from "@/features/changes/export";
import { isOld, showUpgradeAll } from "@/features/changes/UpgradeDialog";
import { SORTS } from "./listing";
import { everything } from "./selection";

export function ListMenu({ rows }: { rows: Session[] }) {
  const { t } = useTranslation();
  const current = useView((view) => view.sort);
  // Results are in the order of their rank, and include subagents.
  const isSearch = useView((view) => view.filter.trim() !== "");

  function groups(): MenuItem[][] {
    const { scope, reversed, showSubagents, selection } = useView.getState();
    const order = rows.map(({ id }) => id);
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
          run: () => useView.setState({ selection: everything(selection, order) }),
        },
        scope.kind === "workspace"
          ? { label: t("list.exportWorkspace"), icon: Upload, run: () => exportSessions(scope) }
          : {
              label: t("list.exportAll"),
              icon: Upload,
              run: () => exportSessions({ kind: "all" }),
            },
      ],
      rows.some(isOld)
        ? [{ label: t("list.upgradeAll"), icon: CircleArrowUp, run: showUpgradeAll }]
        : [],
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
