import { afterEach, expect, it } from "vitest";
import type { HomeFolder } from "@/api/generated/HomeFolder";
import { queryClient } from "@/api/queries";
import { whyBlocked } from "@/features/changes/actions";
import { session } from "@/testing/session";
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

it("blocks every change in a read-only home, and no reading", () => {
  const sessions = [session("a")];
  expect(whyBlocked("unpin", sessions)).toBeUndefined();
  queryClient.setQueryData(["startup"], { home: cherry });
  expect(whyBlocked("unpin", sessions)).toContain("Cherry Studio");
  expect(whyBlocked("delete", sessions)).toContain("Cherry Studio");
  expect(whyBlocked("export", sessions)).toBeUndefined();
});

it("blocks changes to the log of a session in the SQLite store, and not to its marks", () => {
  const stored = session("a", { inStore: true });
  expect(whyBlocked("rename", [stored])).toContain("SQLite");
  expect(whyBlocked("delete", [stored, session("b")])).toBeUndefined();
  expect(whyBlocked("archive", [stored])).toBeUndefined();
});
