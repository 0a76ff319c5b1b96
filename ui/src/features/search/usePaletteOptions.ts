import { useQuery } from "@tanstack/react-query";
import { List, MessageSquare } from "lucide-react";
import { useTranslation } from "react-i18next";
import type { Hit } from "@/api/generated/Hit";
import { listQuery } from "@/api/list";
import { overviewQuery } from "@/api/queries";
import { openSession, showScope, useView } from "@/app/view";
import { openInDsh } from "@/features/link/openInDsh";
import { explain } from "@/i18n/explain";
import { formatAge, titleOf } from "@/i18n/format";
import { useNow } from "@/lib/useNow";
import { type Command, commands, destinations, focusSoon, useChosenForCommands } from "./commands";
import { NO_FILTERS, toQuery, useFilters } from "./filters";
import { changeFind, findHit } from "./find";
import { inPaletteOrder } from "./paletteOrder";
import { useFound } from "./queries";

const MOST_SESSIONS = 6;

export interface Option extends Command {
  /** The same for as long as the option is offered. */
  key: string;
  hit?: Hit;
  openInDsh?: () => void;
}

interface Group {
  name: string;
  options: Option[];
}

/** What the palette offers for `text`, and what there is to say about the search. */
export function usePaletteOptions(text: string): {
  groups: Group[];
  status: string | null;
} {
  const { t } = useTranslation();
  const now = useNow();
  const overview = useQuery(overviewQuery).data;
  const latest = useQuery(listQuery({}, { offset: 0, limit: MOST_SESSIONS })).data;
  const chosen = useChosenForCommands();
  const query = toQuery(text);
  const found = useFound({ ...query, limit: MOST_SESSIONS });
  const words = text.toLowerCase().split(/\s+/).filter(Boolean);
  const isNamed = ({ label }: Command) => words.every((word) => label.toLowerCase().includes(word));

  const option = (id: string, session: { title: string | null; updatedAt: number }, hit?: Hit) => ({
    key: id,
    hit,
    label: titleOf(session),
    icon: MessageSquare,
    aside: formatAge(session.updatedAt, now),
    openInDsh: () => openInDsh(id),
    run() {
      openSession(id);
      if (hit) findHit(hit, query);
      if (hit) changeFind({ wantsFocus: true });
    },
  });
  const showAll = {
    key: "show-all",
    label: t("search.palette.showAll", { text: text.trim() }),
    icon: List,
    run() {
      showScope({ kind: "all" });
      useFilters.setState(NO_FILTERS);
      useView.setState({ filter: text });
      focusSoon(".filter-box input");
    },
  };
  const hits = found.data?.hits.map((hit) => option(hit.address, hit, hit)) ?? [];
  const recent = latest?.sessions.map((session) => option(session.id, session)) ?? [];
  const isSearch = words.length > 0;
  const offered = [
    { name: t("search.palette.go"), options: overview ? destinations(overview) : [] },
    { name: t("search.palette.commands"), options: commands(chosen) },
  ].map(({ name, options }) => ({
    name,
    options: options.map((it, at) => ({ ...it, key: `${name} ${at} ${it.label}` })).filter(isNamed),
  }));
  const sessions = {
    name: t(isSearch ? "search.palette.sessions" : "search.palette.recent"),
    options: isSearch ? [...hits, showAll] : recent,
  };
  const groups = inPaletteOrder<Group>(words.join(" "), sessions, offered);

  function status() {
    if (found.isError) return explain(found.error).message;
    if (found.isLoading) return t("search.searching");
    if (found.data?.hits.length !== 0) return null;
    return t(found.data.unindexed > 0 ? "search.noMatchYet" : "search.noMatch");
  }
  return { groups, status: status() };
}
