import { ChevronDown, MessageSquare, SearchX } from "lucide-react";
import { useMemo, useState } from "react";
import { useTranslation } from "react-i18next";
import type { DiscoveredChat } from "@/api/generated/DiscoveredChat";
import { Badge } from "@/components/Badge";
import { Button } from "@/components/Button";
import { Checkbox } from "@/components/Checkbox";
import { DropdownMenu } from "@/components/Menu";
import { RecordList } from "@/components/Screen";
import { SearchField } from "@/components/SearchField";
import { Empty } from "@/components/States";
import { whyReadOnly } from "@/features/home/readOnly";
import { facts, formatAge, formatBytes, titleOf } from "@/i18n/format";
import { shortPath } from "@/lib/paths";
import { useNow } from "@/lib/useNow";
import { useTicks } from "@/lib/useTicks";
import { previewImport } from "./bring";
import { ChatPreview } from "./ChatPreview";
import { isFresh, matching, sourcesOf } from "./candidates";

const EXPIRING = ["claude-code", "gemini"];

/** Two files can hold different chats with one id. */
const keyOf = ({ id, path }: DiscoveredChat) => `${id} ${path}`;

/** A tick belongs to a chat as it stands, so importing the chat clears it. */
const tickOf = (chat: DiscoveredChat) => `${chat.status} ${keyOf(chat)}`;

export function ChatPicker({
  chats,
  startsTicked,
}: {
  chats: DiscoveredChat[];
  startsTicked: boolean;
}) {
  const { t } = useTranslation();
  const now = useNow();
  const [filter, setFilter] = useState("");
  const [source, setSource] = useState<string | null>(null);
  const [shownId, setShownId] = useState<string>();
  const [ticks, tick] = useTicks(() => (startsTicked ? chats.filter(isFresh).map(tickOf) : []));
  const listed = useMemo(() => matching(chats, filter, source), [chats, filter, source]);
  const rows = useMemo(() => listed.map((chat) => ({ id: keyOf(chat), chat })), [listed]);
  const isTicked = (chat: DiscoveredChat) => ticks.has(tickOf(chat));
  const [fresh, chosen] = [listed.filter(isFresh), listed.filter(isTicked)];
  const shown = chats.find((chat) => keyOf(chat) === shownId);

  const start = () =>
    previewImport({
      paths: [...new Set(chosen.map(({ path }) => path))],
      only: chosen.map(({ id }) => id),
      duplicates: chosen.some(({ status }) => status === "grown") ? "append" : "skip",
    });

  return (
    <div className="split">
      <div className="tick-list">
        <SearchField label={t("import.filter")} value={filter} onChange={setFilter} />
        <header>
          <Checkbox
            label={t("import.tickAll")}
            checked={fresh.length > 0 && fresh.every(isTicked)}
            disabled={fresh.length === 0}
            onChange={(wanted) => tick((wanted ? fresh : listed).map(tickOf), wanted)}
          />
          <SourceMenu chats={chats} source={source} onChange={setSource} />
        </header>
        {listed.length === 0 && <Empty icon={SearchX} title={t("import.noMatch")} />}
        {listed.length > 0 && (
          <RecordList items={rows}>
            {({ chat }) => (
              <div className="tick-row" aria-current={chat === shown || undefined}>
                <Checkbox
                  label={t("import.tick", { title: titleOf(chat) })}
                  checked={isTicked(chat)}
                  onChange={(wanted) => tick([tickOf(chat)], wanted)}
                />
                <ChatFacts chat={chat} now={now} onClick={() => setShownId(keyOf(chat))} />
              </div>
            )}
          </RecordList>
        )}
        <footer>
          <small>{t("import.chats", { count: listed.length })}</small>
          <Button
            tone="primary"
            blocked={whyReadOnly() ?? (chosen.length === 0 ? t("import.tickSome") : undefined)}
            onClick={start}
          >
            {chosen.length === 0
              ? t("action.import")
              : t("import.confirm", { what: t("import.chats", { count: chosen.length }) })}
            …
          </Button>
        </footer>
      </div>
      {shown ? (
        <ChatPreview key={shownId} chat={shown} />
      ) : (
        <Empty
          icon={MessageSquare}
          title={t("import.pick")}
          hint={chats.some((it) => EXPIRING.includes(it.source)) ? t("import.expiry") : undefined}
        />
      )}
    </div>
  );
}

interface SourceProps {
  chats: DiscoveredChat[];
  source: string | null;
  onChange: (source: string | null) => void;
}

function SourceMenu({ chats, source, onChange }: SourceProps) {
  const { t } = useTranslation();
  const groups = () => [
    [{ label: t("import.allSources"), checked: source === null, run: () => onChange(null) }],
    sourcesOf(chats).map((each) => ({
      label: facts(each.label, String(each.count)),
      checked: each.source === source,
      run: () => onChange(each.source),
    })),
  ];
  return (
    <DropdownMenu groups={groups}>
      <Button tone="quiet">
        {chats.find((chat) => chat.source === source)?.label ?? t("import.allSources")}
        <ChevronDown />
      </Button>
    </DropdownMenu>
  );
}

function ChatFacts({
  chat,
  now,
  onClick,
}: {
  chat: DiscoveredChat;
  now: number;
  onClick: () => void;
}) {
  const { t } = useTranslation();
  const { label, status, folder, messages, bytes, updatedAt } = chat;
  return (
    <button type="button" onClick={onClick}>
      <span className="headline">
        <span className="clip">{titleOf(chat)}</span>
        {status !== "new" && (
          <Badge tone={status === "grown" ? "info" : "plain"}>{t(`import.status.${status}`)}</Badge>
        )}
        <small>{formatAge(updatedAt, now)}</small>
      </span>
      <small className="clip">
        {facts(
          label,
          t("import.messages", { count: messages }),
          formatBytes(bytes),
          folder ? shortPath(folder) : t("import.noFolder"),
        )}
      </small>
    </button>
  );
}
