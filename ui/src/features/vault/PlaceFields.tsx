import { useTranslation } from "react-i18next";
import type { VaultLogin } from "@/api/generated/VaultLogin";
import type { VaultPlace } from "@/api/generated/VaultPlace";
import { call } from "@/api/shell";
import { Button } from "@/components/Button";
import { Checkbox } from "@/components/Checkbox";
import { shortPath } from "@/lib/paths";
import type { PlaceKind } from "./place";

interface Props {
  kind: PlaceKind;
  place: VaultPlace;
  login: VaultLogin;
  onPlace: (change: Partial<VaultPlace>) => void;
  onLogin: (change: Partial<VaultLogin>) => void;
}

export function PlaceFields({ kind, place, login, onPlace, onLogin }: Props) {
  const { t } = useTranslation();
  const isS3 = kind === "s3";

  async function chooseFolder() {
    const address = await call("pick_folder", { title: t("vault.addTitle") });
    if (address) onPlace({ address });
  }

  if (kind === "folder") {
    return (
      <div className="setting schedule-folder">
        <span>{t("vault.kinds.folder")}</span>
        <span className="clip selectable" title={place.address}>
          {shortPath(place.address)}
        </span>
        <Button onClick={chooseFolder}>{t("schedule.choose")}</Button>
      </div>
    );
  }
  return (
    <>
      <Field
        label={t(isS3 ? "vault.bucket" : "vault.address")}
        example={isS3 ? "s3://bucket/drydock" : "https://dav.jianguoyun.com/dav/Drydock"}
        value={place.address}
        onChange={(address) => onPlace({ address })}
      />
      {isS3 && (
        <div className="vault-fields">
          <Field
            label={t("vault.endpoint")}
            value={place.endpoint ?? ""}
            onChange={(endpoint) => onPlace({ endpoint })}
          />
          <Field
            label={t("vault.region")}
            example="us-east-1"
            value={place.region ?? ""}
            onChange={(region) => onPlace({ region })}
          />
        </div>
      )}
      <div className="vault-fields">
        <Field
          label={t(isS3 ? "vault.keyId" : "vault.user")}
          value={login.user}
          onChange={(user) => onLogin({ user: user.trim() })}
        />
        <Field
          label={t(isS3 ? "vault.key" : "vault.password")}
          type="password"
          value={login.password}
          onChange={(password) => onLogin({ password })}
        />
      </div>
      {!isS3 && <small>{t("vault.webdavHint")}</small>}
      {/^\s*http:/i.test((isS3 ? place.endpoint : place.address) ?? "") && (
        <Checkbox
          label={t("vault.allowHttp")}
          checked={place.allowHttp}
          onChange={(allowHttp) => onPlace({ allowHttp })}
        />
      )}
    </>
  );
}

export function Field(props: {
  label: string;
  value: string;
  example?: string;
  type?: "password";
  onChange: (value: string) => void;
}) {
  const { label, value, example, type = "text", onChange } = props;
  return (
    <label className="vault-field">
      {label}
      <input
        className="field"
        type={type}
        aria-label={label}
        placeholder={example}
        spellCheck={false}
        autoComplete="off"
        autoCapitalize="none"
        value={value}
        onChange={({ target }) => onChange(target.value)}
      />
    </label>
  );
}
