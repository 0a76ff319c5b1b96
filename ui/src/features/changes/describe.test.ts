import "@/i18n";
import { expect, it } from "vitest";
import { describeSent } from "./describe";

const same = { added: 0, dropped: 0, altered: 0, images: 0, restoredImages: 0, queuedPrompts: [] };

it("says nothing while the model is sent what it would have been", () => {
  expect(describeSent(same)).toEqual([]);
});

it("names each way in which what the model is sent changes", () => {
  expect(describeSent({ ...same, images: 2, queuedPrompts: ["Ship it."] })).toEqual([
    "This changes what the model is sent.",
    "Images no longer sent: 2.",
    "The queued prompt “Ship it.” is dropped.",
  ]);
});
