import { Ellipsis } from "lucide-react";
import { useTranslation } from "react-i18next";
import type { Session } from "@/api/generated/Session";
import { Button, IconButton } from "@/components/Button";
import { DropdownMenu } from "@/components/Menu";
import { type ActionName, actionMenu, runAction, whyBlocked } from "./actions";

interface Props {
  name: ActionName;
  sessions: Session[];
  tone?: "primary";
}

export function ActionButton({ name, sessions, tone }: Props) {
  const { t } = useTranslation();
  return (
    <Button
      tone={tone}
      data-action={name}
      blocked={whyBlocked(name, sessions)}
      onClick={() => runAction(name, sessions)}
    >
      {t(`action.${name}`)}
    </Button>
  );
}

export function MoreActions({ sessions }: { sessions: Session[] }) {
  const { t } = useTranslation();
  return (
    <DropdownMenu groups={() => actionMenu(sessions)}>
      <IconButton icon={Ellipsis} label={t("common.more")} />
    </DropdownMenu>
  );
}
