import type { DiscoveredChat } from "@/api/generated/DiscoveredChat";

/** Those of `source`, if one is chosen, that have every word of `filter`. */
export function matching(
  chats: DiscoveredChat[],
  filter: string,
  source: string | null,
): DiscoveredChat[] {
  const words = filter.toLowerCase().split(/\s+/);
  return chats.filter((chat) => {
    const text = [chat.title, chat.folder, chat.label].join("\n").toLowerCase();
    return (source ?? chat.source) === chat.source && words.every((word) => text.includes(word));
  });
}

/** Each tool that has chats, with how many, the most first. */
export function sourcesOf(
  chats: DiscoveredChat[],
): { source: string; label: string; count: number }[] {
  const sources = new Map<string, { source: string; label: string; count: number }>();
  for (const { source, label } of chats) {
    sources.set(source, { source, label, count: (sources.get(source)?.count ?? 0) + 1 });
  }
  return [...sources.values()].sort((a, b) => b.count - a.count);
}

/** Importing it brings something that the home lacks, and doubles nothing. */
export function isFresh({ status }: DiscoveredChat): boolean {
  return status === "new" || status === "grown";
}
