import "./import.css";
import { useQuery } from "@tanstack/react-query";
import { ChevronDown, FolderPlus } from "lucide-react";
import { useId } from "react";
import { useTranslation } from "react-i18next";
import { overviewQuery } from "@/api/queries";
import { call } from "@/api/shell";
import { DropdownMenu } from "@/components/Menu";
import { shortPath } from "@/lib/paths";

interface FolderChoiceProps {
  label: string;
  /** What choosing no folder means. */
  none: string;
  value: string | null;
  onChange: (folder: string | null) => void;
}

export function FolderChoice({ label, none, value, onChange }: FolderChoiceProps) {
  const { t } = useTranslation();
  const id = useId();
  const workspaces = useQuery(overviewQuery).data?.workspaces ?? [];

  async function pickFolder() {
    const folder = await call("pick_folder", { title: t("move.chooseTitle") });
    if (folder) onChange(folder);
  }

  const groups = () => [
    [{ label: none, checked: value === null, run: () => onChange(null) }],
    workspaces
      .filter(({ missing }) => !missing)
      .map(({ path }) => ({
        label: shortPath(path),
        checked: value === path,
        run: () => onChange(path),
      })),
    [{ label: t("move.other"), icon: FolderPlus, run: pickFolder }],
  ];
  return (
    <>
      <label htmlFor={id} className="clip" title={label}>
        {label}
      </label>
      <DropdownMenu groups={groups} align="start">
        <button id={id} type="button" className="field">
          <span className="clip">{value === null ? none : shortPath(value)}</span>
          <ChevronDown />
        </button>
      </DropdownMenu>
    </>
  );
}
