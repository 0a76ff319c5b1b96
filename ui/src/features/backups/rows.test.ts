import { expect, it } from "vitest";
import { commonFolder } from "./rows";

it("finds the folder that projects share, in whole names and on any OS", () => {
  expect(commonFolder(["/home/ann/app", "/home/ann/apple/src"])).toBe("/home/ann");
  expect(commonFolder(["C:\\code\\a", "C:\\code\\b"])).toBe("C:\\code");
  expect(commonFolder(["/srv/a", "/home/b"])).toBeUndefined();
  expect(commonFolder(["C:\\a", "C:\\b"])).toBeUndefined();
  expect(commonFolder(["/home/ann/app"])).toBeUndefined();
});
