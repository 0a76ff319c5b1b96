import { beforeEach, expect, it, vi } from "vitest";
import type { Request } from "@/api/generated/Request";
import { call } from "@/api/shell";
import { showDialog } from "@/components/Dialog";
import { perform } from "./run";

vi.mock("@/api/shell");
vi.mock("@/api/updates");
vi.mock("@/components/Dialog");

beforeEach(() => void vi.resetAllMocks());

async function commandsFor(request: Request, preview: object) {
  const reply = { risksWorktree: false, operation: null, skipped: [], notes: [], ...preview };
  vi.mocked(call).mockResolvedValue(reply as never);
  await perform(request);
  return vi.mocked(call).mock.calls.map(([command]) => command);
}

const archive: Request = { action: "archive", ids: ["a"] };

it("asks before an archive that may cost a worktree", async () => {
  expect(await commandsFor(archive, { risksWorktree: true })).toEqual(["preview", "discard"]);
  expect(showDialog).toHaveBeenCalledOnce();
});

it("asks before an undo after which DSH will not start", async () => {
  const notes = [{ code: "set-aside" }, { code: "stops-dsh-again" }];
  expect(await commandsFor({ action: "undo", operation: 1 }, { notes })).not.toContain("perform");
  expect(showDialog).toHaveBeenCalledOnce();
});

it("runs any other archive at once", async () => {
  expect(await commandsFor(archive, {})).toEqual(["preview", "discard", "perform"]);
  expect(showDialog).not.toHaveBeenCalled();
});
