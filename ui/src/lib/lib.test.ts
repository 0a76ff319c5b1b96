import { expect, it } from "vitest";
import { isComposing } from "./keys";
import { below, lastSegment } from "./paths";

it("knows the Enter that ends a composition, in either order of events", () => {
  expect(isComposing({ isComposing: true, keyCode: 13 })).toBe(true);
  expect(isComposing({ isComposing: false, keyCode: 229 })).toBe(true);
  expect(isComposing({ isComposing: false, keyCode: 13 })).toBe(false);
});

it("compares paths by whole folder names, with either separator", () => {
  expect(below("/home/an", "/home/an/code")).toBe("/code");
  expect(below("/home/an", "/home/anna/code")).toBeUndefined();
  expect(below("C:\\Users\\an", "C:\\Users\\an\\code")).toBe("\\code");
  expect(lastSegment("C:\\Users\\an\\code\\")).toBe("code");
});
