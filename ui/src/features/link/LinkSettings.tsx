import "./link.css";
import { queryOptions, useQuery } from "@tanstack/react-query";
import { useTranslation } from "react-i18next";
import type { AgentAccess } from "@/api/generated/AgentAccess";
import type { Permission } from "@/api/generated/Permission";
import { HOME, queryClient } from "@/api/queries";
import { call } from "@/api/shell";
import { Button } from "@/components/Button";
import { whyReadOnly } from "@/features/home/readOnly";
import { InstallButton, useLinkState } from "./InstallButton";
import { describeLink, uninstallLink } from "./install";
import { OtherClients } from "./OtherClients";

const PERMISSIONS: Permission[] = ["change", "send"];

const accessQuery = queryOptions({
  queryKey: [...HOME, "agent-access"],
  queryFn: () => call("agent_access", {}),
  staleTime: 0,
});

const remember = (access: AgentAccess) => queryClient.setQueryData(accessQuery.queryKey, access);

/** The two things that Drydock can add to the open home's DSH. */
export function LinkSettings() {
  const { t } = useTranslation();
  const state = useLinkState();
  const access = useQuery(accessQuery).data;
  if (!state || !access) return null;
  return (
    <>
      <section className="add-on" aria-label={t("link.title")}>
        <div className="setting">
          <h3>{t("link.title")}</h3>
          <InstallButton />
          {state.link.installed && (
            <Button blocked={whyReadOnly()} onClick={uninstallLink}>
              {t("link.uninstall")}
            </Button>
          )}
        </div>
        <small>{t("link.lead")}</small>
        <p role="status">{describeLink(state)}</p>
      </section>
      <section className="add-on" aria-label={t("link.agents.title")}>
        <div className="setting">
          <h3>{t("link.agents.title")}</h3>
          <Button
            blocked={whyReadOnly()}
            onClick={() => call("register_with_dsh", { wanted: !access.registered }).then(remember)}
          >
            {t(access.registered ? "link.agents.unregister" : "link.agents.register")}
          </Button>
        </div>
        <small>{t("link.agents.lead")}</small>
        {PERMISSIONS.map((permission) => (
          <div key={permission} className="choice">
            <label>
              <input
                type="checkbox"
                checked={access.allowed.includes(permission)}
                onChange={({ target }) =>
                  call("allow_agents", { permission, allowed: target.checked }).then(remember)
                }
              />
              <span>{t(`link.agents.permission.${permission}`)}</span>
              <small>{t(`link.agents.permissionHint.${permission}`)}</small>
            </label>
          </div>
        ))}
        <OtherClients />
      </section>
    </>
  );
}
