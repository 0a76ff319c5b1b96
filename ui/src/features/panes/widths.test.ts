import { expect, it } from "vitest";
import { fitPanes, type Wanted } from "./widths";

function widths(wanted: Wanted, windowWidth: number) {
  const { sidebar, list } = fitPanes(wanted, windowWidth);
  return [sidebar.now, list.now];
}

it("follows the window until the user chooses", () => {
  expect(widths({}, 900)).toEqual([196, 330]);
  expect(widths({}, 1920)).toEqual([228, 392]);
  expect(widths({ list: 600 }, 1920)).toEqual([228, 600]);
});

it("keeps room to read when the window shrinks", () => {
  const wanted = { sidebar: 300, list: 700 };
  expect(widths(wanted, 1920)).toEqual([300, 700]);
  expect(widths(wanted, 1200)).toEqual([300, 408]);
  expect(widths(wanted, 900)).toEqual([201, 330]);
});

it("makes the best of a stored width that is no width", () => {
  expect(widths(JSON.parse('{"sidebar": -5, "list": "wide"}'), 1920)).toEqual([176, 392]);
});
