import "./about.css";
import { useTranslation } from "react-i18next";
import { Dialog } from "@/components/Dialog";
import { Logo } from "@/components/Logo";

export function AboutDialog({ version, log }: { version: string; log: string }) {
  const { t } = useTranslation();
  return (
    <Dialog title={t("about.title")}>
      <div className="about">
        <Logo size={64} />
        <div>
          <strong className="selectable">{t("about.version", { version })}</strong>
          <p>{t("about.purpose")}</p>
          <small>{t("about.licence")}</small>
        </div>
      </div>
      <p className="about-log">
        <small>{t("about.log")}</small>
        <code className="selectable">{log}</code>
      </p>
    </Dialog>
  );
}
