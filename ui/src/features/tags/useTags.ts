import { useQuery } from "@tanstack/react-query";
import { countsQuery } from "@/api/list";
import { i18n } from "@/i18n";

/** Each tag, and how many sessions have it. */
export function useTags(): [tag: string, count: number][] {
  const counts = useQuery(countsQuery(false)).data?.tags ?? {};
  const tags = Object.entries(counts).map(([tag, count]): [string, number] => [tag, count ?? 0]);
  return tags.sort(([one], [other]) => one.localeCompare(other, i18n.language));
}
