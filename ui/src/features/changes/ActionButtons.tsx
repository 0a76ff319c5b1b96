import { Ellipsis } from "lucide-react";
import { useTranslation } from "react-i18next";
import { Button, IconButton } from "@/components/Button";
import { DropdownMenu } from "@/components/Menu";
import { type ActionName, actionMenu, runAction, whyBlocked } from "./actions";
import type { Chosen } from "./chosen";

interface Props {
  name: ActionName;
  chosen: Chosen;
  tone?: "primary";
}

export function ActionButton({ name, chosen, tone }: Props) {
  const { t } = useTranslation();
  return (
    <Button
      tone={tone}
      blocked={whyBlocked(name, chosen.summary)}
      onClick={() => runAction(name, chosen.selection)}
    >
      {t(`action.${name}`)}
    </Button>
  );
}

export function MoreActions({ chosen }: { chosen: Chosen }) {
  const { t } = useTranslation();
  return (
    <DropdownMenu groups={() => actionMenu(chosen)}>
      <IconButton icon={Ellipsis} label={t("common.more")} />
    </DropdownMenu>
  );
}
