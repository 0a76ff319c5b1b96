import { beforeEach, expect, it, vi } from "vitest";
import { call } from "@/api/shell";
import { showDialog } from "@/components/Dialog";
import { perform } from "./run";

vi.mock("@/api/shell");
vi.mock("@/api/updates");
vi.mock("@/components/Dialog");

beforeEach(() => void vi.resetAllMocks());

async function commandsToArchive(risksWorktree: boolean) {
  vi.mocked(call).mockResolvedValue({ risksWorktree, operation: null, skipped: [] } as never);
  await perform({ action: "archive", ids: ["a"] });
  return vi.mocked(call).mock.calls.map(([command]) => command);
}

it("asks before an archive that may cost a worktree", async () => {
  expect(await commandsToArchive(true)).toEqual(["preview"]);
  expect(showDialog).toHaveBeenCalledOnce();
});

it("runs any other archive at once", async () => {
  expect(await commandsToArchive(false)).toEqual(["preview", "perform"]);
  expect(showDialog).not.toHaveBeenCalled();
});
