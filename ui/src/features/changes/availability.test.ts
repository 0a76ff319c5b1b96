import { expect, it } from "vitest";
import { session } from "@/testing/session";
import { obstacle } from "./availability";

const held = session("a", { held: true });
const newer = session("b", { formatAge: "newer" });

it("blocks an action only if no session could take it", () => {
  expect(obstacle([held, newer], ["held", "newer"])).toBe("held");
  expect(obstacle([held, newer], ["held"])).toBeUndefined();
});

it("does not ask for a repair that cannot help", () => {
  const folderGone = session("c", { trouble: "cannot-continue" });
  expect(obstacle([folderGone], ["damaged"])).toBeUndefined();
  expect(obstacle([{ ...folderGone, repairable: true }], ["damaged"])).toBe("damaged");
});
