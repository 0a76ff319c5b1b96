import * as Context from "@radix-ui/react-context-menu";
import * as Dropdown from "@radix-ui/react-dropdown-menu";
import { Check, type LucideIcon } from "lucide-react";
import { Fragment, type ReactNode } from "react";

export interface MenuItem {
  label: string;
  run: () => void;
  icon?: LucideIcon;
  /** Why it cannot be used. */
  blocked?: string;
  checked?: boolean;
  danger?: boolean;
}

interface Props {
  /** Called only once the menu opens. A line divides the groups. */
  groups: () => MenuItem[][];
  children: ReactNode;
}

export function DropdownMenu({
  groups,
  children,
  align = "end",
}: Props & { align?: "start" | "end" }) {
  return (
    <Dropdown.Root modal={false}>
      <Dropdown.Trigger asChild>{children}</Dropdown.Trigger>
      <Dropdown.Portal>
        <Dropdown.Content className="menu" align={align} sideOffset={4} collisionPadding={8}>
          <Items parts={Dropdown} groups={groups} />
        </Dropdown.Content>
      </Dropdown.Portal>
    </Dropdown.Root>
  );
}

export function ContextMenu(props: Props & { disabled?: boolean; onOpen?: () => void }) {
  const { groups, children, disabled, onOpen } = props;
  return (
    <Context.Root modal={false} onOpenChange={(isOpen) => isOpen && onOpen?.()}>
      <Context.Trigger asChild disabled={disabled}>
        {children}
      </Context.Trigger>
      <Context.Portal>
        <Context.Content className="menu" collisionPadding={8}>
          <Items parts={Context} groups={groups} />
        </Context.Content>
      </Context.Portal>
    </Context.Root>
  );
}

function Items({
  parts,
  groups,
}: Pick<Props, "groups"> & { parts: typeof Dropdown | typeof Context }) {
  const filled = groups().filter((group) => group.length > 0);
  return filled.map((group, index) => (
    <Fragment key={group[0]?.label}>
      {index > 0 && <parts.Separator className="menu-line" />}
      {group.map(({ label, run, icon, blocked, checked, danger }, place) => {
        const Item = checked === undefined ? parts.Item : parts.CheckboxItem;
        const Icon = checked ? Check : icon;
        return (
          <Item
            // biome-ignore lint/suspicious/noArrayIndexKey: titles of sessions repeat, and never move
            key={place}
            className={danger ? "menu-item danger" : "menu-item"}
            disabled={Boolean(blocked)}
            onSelect={() => run()}
            {...(checked !== undefined && { checked })}
          >
            {Icon && <Icon />}
            <span>{label}</span>
            {blocked && <small>{blocked}</small>}
          </Item>
        );
      })}
    </Fragment>
  ));
}
