import "./home.css";
import { useMutation, useQuery } from "@tanstack/react-query";
import { HardDrive } from "lucide-react";
import { useTranslation } from "react-i18next";
import type { Failure } from "@/api/generated/Failure";
import { knownHomesQuery } from "@/api/queries";
import { Button } from "@/components/Button";
import { Logo } from "@/components/Logo";
import { Notice } from "@/components/Notice";
import { pickFolderAndRestore } from "@/features/backups/RestoreDialog";
import { SettingsButton } from "@/features/settings/SettingsDialog";
import { restoreFromVault } from "@/features/vault/PlaceDialog";
import { explain } from "@/i18n/explain";
import { describeHome } from "./describe";
import { chooseHome, openHome, openSampleHome } from "./open";

export function Welcome({ failure }: { failure: Failure | null }) {
  const { t } = useTranslation();
  const homes = useQuery(knownHomesQuery).data ?? [];
  const opening = useMutation({
    mutationFn: (open: () => Promise<void>) => open(),
    networkMode: "always",
  });
  const error = opening.error ?? failure;
  const problem = error && explain(error);
  return (
    <main className="welcome">
      <Logo size={76} />
      <h1>{t("welcome.title")}</h1>
      <p>{t("welcome.lead")}</p>
      <fieldset disabled={opening.isPending}>
        <Button tone="primary" onClick={() => opening.mutate(chooseHome)}>
          {t("home.choose")}
        </Button>
        <Button onClick={() => opening.mutate(openSampleHome)}>{t("home.sample")}</Button>
        <Button onClick={() => opening.mutate(pickFolderAndRestore)}>
          {t("restore.fromBackup")}
        </Button>
        <Button onClick={() => opening.mutate(restoreFromVault)}>{t("vault.restoreFrom")}</Button>
      </fieldset>
      {problem ? (
        <Notice tone="warn">
          {problem.message} {problem.hint}
        </Notice>
      ) : (
        <small>{t("welcome.noHome")}</small>
      )}
      {homes.length > 0 && (
        <section aria-label={t("welcome.found")}>
          <small>{t("welcome.found")}</small>
          {homes.map((home) => (
            <Button
              key={home.path}
              title={home.path}
              onClick={() => opening.mutate(() => openHome(home.path))}
            >
              <HardDrive />
              <span className="clip">{describeHome(home)}</span>
            </Button>
          ))}
        </section>
      )}
      <footer>
        <SettingsButton />
      </footer>
    </main>
  );
}
