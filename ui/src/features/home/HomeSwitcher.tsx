import "./home.css";
import { useQuery } from "@tanstack/react-query";
import { FlaskConical, FolderOpen } from "lucide-react";
import { useTranslation } from "react-i18next";
import type { HomeFolder } from "@/api/generated/HomeFolder";
import { knownHomesQuery } from "@/api/queries";
import { DropdownMenu } from "@/components/Menu";
import { useLinkState } from "@/features/link/InstallButton";
import { describeHome } from "./describe";
import { chooseHome, openHome, openSampleHome } from "./open";

export function HomeSwitcher({ home }: { home: HomeFolder }) {
  const { t } = useTranslation();
  const homes = useQuery(knownHomesQuery);
  const { dsh, link } = useLinkState() ?? {};
  const status = dsh && t(link?.connected ? "link.connected" : `home.dsh.${dsh}`);
  const groups = () => [
    (homes.data ?? [home]).map((known) => ({
      label: describeHome(known),
      checked: known.path === home.path,
      run: () => known.path === home.path || openHome(known.path),
    })),
    [
      { label: t("home.choose"), icon: FolderOpen, run: chooseHome },
      { label: t("home.sample"), icon: FlaskConical, run: openSampleHome },
    ],
  ];
  return (
    <DropdownMenu groups={groups} align="start">
      <button
        type="button"
        className="home-switcher"
        title={t("home.switch")}
        onPointerEnter={() => homes.refetch()}
      >
        <span className="dsh-status clip" data-status={link?.limit ? "unsure" : dsh}>
          {status ?? t("common.loading")}
        </span>
        <span className="clip">{describeHome(home)}</span>
      </button>
    </DropdownMenu>
  );
}
