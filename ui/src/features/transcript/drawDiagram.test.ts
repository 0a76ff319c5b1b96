import { expect, it } from "vitest";
import { drawDiagram } from "./drawDiagram";

it("draws a diagram as an image", async () => {
  const drawing = await drawDiagram("graph TD\n  A[潮位计] --> B{Unit?}", false);
  expect(decodeURIComponent(drawing?.url ?? "")).toMatch(/^data:image\/svg\+xml.*潮位计/s);
});

it.each(["no such diagram", `graph TD\n${"A --> B\n".repeat(2000)}`])(
  "draws none of a source that is not valid, or too long",
  async (source) => {
    expect(await drawDiagram(source, false)).toBeNull();
  },
);
