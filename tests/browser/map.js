// The map of a large team stays readable: every agent is on it, at full size, and none covers another.

import assert from "node:assert/strict";
import { NARROW, WIDE } from "./inspect.js";

/** @param {import("./play.js").Stage} stage */
export default async function ({ page, given, inspect }) {
  await inspect("map");
  for (const size of [NARROW, WIDE]) {
    await page.setViewportSize(size);
    const measure = (nodes) => nodes.map((node) => node.getBoundingClientRect().toJSON());
    const boxes = await page.locator(".map a:visible > rect").evaluateAll(measure);
    assert.equal(boxes.length, given.agents);
    const meet = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
    assert.ok(boxes.every((box) => boxes.filter((other) => meet(box, other)).length === 1), "two agents overlap");
    const names = await page.locator(".map a:visible .name").evaluateAll(measure);
    assert.ok(names.every((name) => name.height >= 13), "a name is drawn too small to read");
    if (size === WIDE) assert.ok((await page.locator(".map").boundingBox()).height < 1400, "the map is one long column");
  }
}
