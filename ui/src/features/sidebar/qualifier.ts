import type { Workspace } from "@/api/generated/Workspace";

/** The nearest folder name that tells `workspace` from the others with its title, if there are any. */
export function workspaceQualifier(workspace: Workspace, all: Workspace[]): string | undefined {
  const upwards = ({ path }: Workspace) => path.split(/[\\/]/).filter(Boolean).reverse();
  const namesakes = all
    .filter(({ title, path }) => title === workspace.title && path !== workspace.path)
    .map(upwards);
  if (namesakes.length === 0) return undefined;
  return upwards(workspace).find((name, depth) =>
    namesakes.every((other) => other[depth] !== name),
  );
}
