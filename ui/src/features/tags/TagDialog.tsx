import { useTranslation } from "react-i18next";
import type { Session } from "@/api/generated/Session";
import { Checkbox } from "@/components/Checkbox";
import { closeDialog } from "@/components/Dialog";
import { TextDialog } from "@/components/TextDialog";
import { perform } from "@/features/changes/run";
import { nameSessions } from "@/i18n/format";
import { useTags } from "./useTags";

export function TagDialog({ sessions }: { sessions: Session[] }) {
  const { t } = useTranslation();
  const tags = useTags();
  const has = (session: Session, tag: string) =>
    session.tags.some((own) => own.toLowerCase() === tag.trim().toLowerCase());

  function change(tag: string, isWanted: boolean) {
    closeDialog();
    const ids = sessions.filter((it) => has(it, tag) !== isWanted).map(({ id }) => id);
    if (ids.length > 0) void perform({ action: isWanted ? "tag" : "untag", ids, tag });
  }

  return (
    <TextDialog
      title={t("tags.dialogTitle", { what: nameSessions(sessions) })}
      label={t("tags.new")}
      confirmLabel={t("tags.add")}
      onConfirm={(tag) => change(tag, true)}
    >
      {tags.map(([tag]) => {
        const count = sessions.filter((it) => has(it, tag)).length;
        const isMixed = count > 0 && count < sessions.length;
        return (
          <Checkbox
            key={tag}
            label={tag}
            hint={isMixed ? t("tags.onSome", { count }) : undefined}
            checked={count > 0}
            onChange={(isWanted) => change(tag, isWanted)}
          />
        );
      })}
    </TextDialog>
  );
}
