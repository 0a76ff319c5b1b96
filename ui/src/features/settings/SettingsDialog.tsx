import "./settings.css";
import { useQuery } from "@tanstack/react-query";
import { Settings } from "lucide-react";
import { useId } from "react";
import { useTranslation } from "react-i18next";
import type { Language } from "@/api/generated/Language";
import type { Theme } from "@/api/generated/Theme";
import { queryClient, startupQuery } from "@/api/queries";
import { call } from "@/api/shell";
import { IconButton } from "@/components/Button";
import { Dialog, showDialog } from "@/components/Dialog";
import { LinkSettings } from "@/features/link/LinkSettings";

export function showSettings() {
  showDialog(<SettingsDialog />);
}

export function SettingsButton() {
  const { t } = useTranslation();
  return (
    <IconButton icon={Settings} tone="quiet" label={t("settings.title")} onClick={showSettings} />
  );
}

function SettingsDialog() {
  const { t } = useTranslation();
  const startup = useQuery(startupQuery).data;
  if (!startup) return null;
  const { language, theme } = startup.settings;
  return (
    <Dialog title={t("settings.title")}>
      <Choice<Language>
        label={t("settings.language")}
        value={language}
        options={[
          ["system", t("settings.system")],
          ["en", "English"],
          ["zh", "简体中文"],
        ]}
        onChange={(chosen) => save(chosen, theme)}
      />
      <Choice<Theme>
        label={t("settings.theme")}
        value={theme}
        options={[
          ["system", t("settings.system")],
          ["light", t("settings.light")],
          ["dark", t("settings.dark")],
        ]}
        onChange={(chosen) => save(language, chosen)}
      />
      {startup.home && <LinkSettings />}
    </Dialog>
  );
}

async function save(language: Language, theme: Theme) {
  const settings = await call("set_appearance", { language, theme });
  queryClient.setQueryData(startupQuery.queryKey, (startup) => startup && { ...startup, settings });
}

interface ChoiceProps<Value> {
  label: string;
  value: Value;
  options: [value: Value, label: string][];
  onChange: (value: Value) => void;
}

function Choice<Value extends string>({ label, value, options, onChange }: ChoiceProps<Value>) {
  const id = useId();
  return (
    <div className="setting">
      <span id={id}>{label}</span>
      <div className="segments" role="radiogroup" aria-labelledby={id}>
        {options.map(([option, text]) => (
          <label key={option}>
            <input
              type="radio"
              name={id}
              checked={option === value}
              onChange={() => onChange(option)}
            />
            {text}
          </label>
        ))}
      </div>
    </div>
  );
}
