import { queryClient, startupQuery } from "@/api/queries";

export function lastSegment(path: string): string {
  return path.split(/[\\/]/).findLast(Boolean) ?? path;
}

/** `path` below `folder`, with its leading separator; undefined if it is elsewhere. */
export function below(folder: string | null | undefined, path: string): string | undefined {
  if (!folder || !path.startsWith(folder)) return undefined;
  const rest = path.slice(folder.length);
  return /^([\\/]|$)/.test(rest) ? rest : undefined;
}

/** Writes the user's own directory as `~`. */
export function shortPath(path: string): string {
  const rest = below(queryClient.getQueryData(startupQuery.queryKey)?.userHome, path);
  return rest === undefined ? path : `~${rest}`;
}
