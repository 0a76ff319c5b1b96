import { useQuery } from "@tanstack/react-query";
import { Copy } from "lucide-react";
import { useTranslation } from "react-i18next";
import { HOME } from "@/api/queries";
import { call } from "@/api/shell";
import { IconButton } from "@/components/Button";
import { copyText } from "@/components/clipboard";

/** The lines that add Drydock's MCP server to other tools. */
export function OtherClients() {
  const { t } = useTranslation();
  const lines = useQuery({
    queryKey: [...HOME, "mcp-setup-lines"],
    queryFn: () => call("mcp_setup_lines", {}),
  }).data;
  return (
    <>
      <small>{t("link.agents.otherClients")}</small>
      {lines?.map(({ client, line }) => (
        <div key={client} className="setup-line">
          <span>{client}</span>
          <code className="selectable clip" title={line}>
            {line}
          </code>
          <IconButton
            icon={Copy}
            label={t("link.agents.copyLine", { client })}
            onClick={() => copyText(line)}
          />
        </div>
      ))}
    </>
  );
}
