import { Ellipsis, Laptop } from "lucide-react";
import { useTranslation } from "react-i18next";
import type { SyncComputer } from "@/api/generated/SyncComputer";
import type { SyncStatus } from "@/api/generated/SyncStatus";
import { Badge } from "@/components/Badge";
import { Button, IconButton } from "@/components/Button";
import { showDialog } from "@/components/Dialog";
import { DropdownMenu } from "@/components/Menu";
import { TextDialog } from "@/components/TextDialog";
import { facts, formatMoment } from "@/i18n/format";
import { changeSync } from "./actions";

export function ComputerRows({ status }: { status: SyncStatus }) {
  const { t } = useTranslation();
  const { name, checkedAt, computers, only } = status;
  return (
    <section aria-label={t("sync.computers")}>
      <h3>{t("sync.computers")}</h3>
      <div className="record">
        <Laptop />
        <div>
          <div className="headline">
            <span className="clip">{name}</span>
            <Badge tone="info">{t("sync.thisComputer")}</Badge>
          </div>
          <small className="clip">
            {facts(
              only ? t("sync.chosen") : t("sync.all"),
              checkedAt !== null && t("sync.checkedAt", { when: formatMoment(checkedAt) }),
            )}
          </small>
        </div>
        <Button onClick={() => showDialog(<RenameDialog computer={null} name={name} />)}>
          {t("sync.rename")}
        </Button>
      </div>
      {computers.map((computer) => (
        <ComputerRow key={computer.id} computer={computer} />
      ))}
      {computers.length === 0 && <small>{t("sync.aloneHint")}</small>}
    </section>
  );
}

function ComputerRow({ computer }: { computer: SyncComputer }) {
  const { t } = useTranslation();
  const { id, name, heardAt, isRetired, isNewer } = computer;
  const menu = () => [
    [
      {
        label: t("sync.rename"),
        run: () => showDialog(<RenameDialog computer={id} name={name} />),
      },
      {
        label: t(isRetired ? "sync.unretire" : "sync.retire"),
        run: () => void changeSync({ change: "retire", computer: id, isRetired: !isRetired }),
      },
    ],
  ];
  return (
    <div className="record">
      <Laptop />
      <div>
        <div className="headline">
          <span className="clip">{name}</span>
          {isRetired && <Badge>{t("sync.retired")}</Badge>}
          {isNewer && <Badge tone="warn">{t("sync.newer")}</Badge>}
        </div>
        <small>
          {facts(t("sync.heard", { when: formatMoment(heardAt) }), isNewer && t("sync.newerHint"))}
        </small>
      </div>
      <DropdownMenu groups={menu}>
        <IconButton icon={Ellipsis} label={t("sync.moreFor", { name })} />
      </DropdownMenu>
    </div>
  );
}

function RenameDialog({ computer, name }: { computer: string | null; name: string }) {
  const { t } = useTranslation();
  return (
    <TextDialog
      title={t("sync.renameTitle")}
      lead={t(computer === null ? "sync.renameOwn" : "sync.renameOther")}
      label={t("sync.name")}
      confirmLabel={t("action.rename")}
      initial={name}
      onConfirm={(name) => changeSync({ change: "rename", computer, name })}
    />
  );
}
