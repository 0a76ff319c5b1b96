import { useQuery } from "@tanstack/react-query";
import { List, MessageSquare } from "lucide-react";
import { useTranslation } from "react-i18next";
import type { Hit } from "@/api/generated/Hit";
import { overviewQuery } from "@/api/queries";
import { openSession, showScope, useView } from "@/app/view";
import { explain } from "@/i18n/explain";
import { formatAge, titleOf } from "@/i18n/format";
import { useNow } from "@/lib/useNow";
import { type Command, commands, destinations, focusSoon } from "./commands";
import { NO_FILTERS, toQuery, useFilters } from "./filters";
import { changeFind, findHit } from "./find";
import { useFound } from "./queries";

const MOST_SESSIONS = 6;

export interface Option extends Command {
  hit?: Hit;
}

/** What the palette offers for `text`, and what there is to say about the search. */
export function usePaletteOptions(text: string): {
  groups: { name: string; options: Option[] }[];
  status: string | null;
} {
  const { t } = useTranslation();
  const now = useNow();
  const overview = useQuery(overviewQuery).data;
  const query = toQuery(text);
  const found = useFound({ ...query, limit: MOST_SESSIONS });
  const words = text.toLowerCase().split(/\s+/).filter(Boolean);
  const isNamed = ({ label }: Command) => words.every((word) => label.toLowerCase().includes(word));

  const option = (id: string, session: { title: string | null; updatedAt: number }, hit?: Hit) => ({
    hit,
    label: titleOf(session),
    icon: MessageSquare,
    aside: formatAge(session.updatedAt, now),
    run() {
      openSession(id);
      if (hit) findHit(hit, query);
      if (hit) changeFind({ wantsFocus: true });
    },
  });
  const showAll = {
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
  const recent = (overview?.sessions ?? [])
    .filter(({ kind }) => kind !== "subagent")
    .toSorted((a, b) => b.updatedAt - a.updatedAt)
    .slice(0, MOST_SESSIONS)
    .map((session) => option(session.id, session));
  const isSearch = words.length > 0;
  const offered = [
    { name: t("search.palette.go"), options: overview ? destinations(overview) : [] },
    { name: t("search.palette.commands"), options: overview ? commands(overview) : [] },
  ].map(({ name, options }) => ({ name, options: options.filter(isNamed) }));
  const sessions = {
    name: t(isSearch ? "search.palette.sessions" : "search.palette.recent"),
    options: isSearch ? [...hits, showAll] : recent,
  };
  // Enter runs the first option, which must not be a command that only happens to hold the text.
  const isMeant = ({ options }: { options: Option[] }) =>
    isSearch && options[0]?.label.toLowerCase().startsWith(words.join(" "));
  const groups = [...offered.filter(isMeant), sessions, ...offered.filter((it) => !isMeant(it))];

  function status() {
    if (found.isError) return explain(found.error).message;
    if (found.isLoading) return t("search.searching");
    if (found.data?.hits.length !== 0) return null;
    return t(found.data.unindexed > 0 ? "search.noMatchYet" : "search.noMatch");
  }
  return { groups: groups.filter(({ options }) => options.length > 0), status: status() };
}
