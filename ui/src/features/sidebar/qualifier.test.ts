import { expect, it } from "vitest";
import { workspaceQualifier } from "./qualifier";

it("tells namesakes apart by the nearest folder that differs", () => {
  const all = [
    { title: "app", path: "/work/acme/src/app", missing: false },
    { title: "app", path: "C:\\work\\zenith\\src\\app", missing: false },
    { title: "docs", path: "/work/acme/docs", missing: false },
  ];
  expect(all.map((one) => workspaceQualifier(one, all))).toEqual(["acme", "zenith", undefined]);
});
