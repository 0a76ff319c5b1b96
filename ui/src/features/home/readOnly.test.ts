import { afterEach, expect, it } from "vitest";
import type { HomeFolder } from "@/api/generated/HomeFolder";
import { queryClient } from "@/api/queries";
import { whyBlocked } from "@/features/changes/actions";
import { describeHome } from "./describe";

const cherry: HomeFolder = {
  path: "/cherry",
  label: "~/cherry",
  app: "cherry-studio",
  readOnly: "cherry-studio",
};

afterEach(() => queryClient.clear());

it("names the program that keeps a home, and says if it is read-only", () => {
  expect(describeHome(cherry)).toBe("Cherry Studio · Read-only · ~/cherry");
  expect(describeHome({ ...cherry, app: null, readOnly: null })).toBe("~/cherry");
});

it("says why the core blocks a change, and blocks no reading", () => {
  const blocked = { delete: "read-only", rename: "in-store" } as const;
  const summary = { count: 1, bytes: 0, old: 0, title: null, offered: [], blocked };
  queryClient.setQueryData(["startup"], { home: cherry });
  expect(whyBlocked("delete-permanently", summary)).toContain("Cherry Studio");
  expect(whyBlocked("rename", summary)).toContain("SQLite");
  expect(whyBlocked("export", summary)).toBeUndefined();
});
