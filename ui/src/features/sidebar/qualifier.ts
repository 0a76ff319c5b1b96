import type { WorkspaceSpace } from "@/api/generated/WorkspaceSpace";

type Named = Pick<WorkspaceSpace, "title" | "path">;

/** The nearest folder name that tells `workspace` from the others with its title, if there are any. */
export function workspaceQualifier(workspace: Named, all: Named[]): string | undefined {
  const upwards = ({ path }: Named) => (path ?? "").split(/[\\/]/).filter(Boolean).reverse();
  const namesakes = all
    .filter(({ title, path }) => title === workspace.title && path !== workspace.path)
    .map(upwards);
  if (namesakes.length === 0) return undefined;
  return upwards(workspace).find((name, depth) =>
    namesakes.every((other) => other[depth] !== name),
  );
}
