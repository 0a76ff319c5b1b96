interface Group {
  options: { label: string; acts?: boolean }[];
}

/**
 * Enter runs the first option. A place or a command goes before the sessions only if `typed` is the
 * start of its name, and it acts on nothing: whoever types "delete" may be searching for the word.
 */
export function inPaletteOrder<G extends Group>(typed: string, sessions: G, others: G[]): G[] {
  const isMeant = ({ options: [first] }: G) =>
    typed !== "" && first && !first.acts && first.label.toLowerCase().startsWith(typed);
  const groups = [...others.filter(isMeant), sessions, ...others.filter((it) => !isMeant(it))];
  return groups.filter(({ options }) => options.length > 0);
}
