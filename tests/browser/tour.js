// Opens and inspects each of the given paths.

import assert from "node:assert/strict";

/** @param {import("./play.js").Stage} stage */
export default async function ({ page, given, inspect }) {
  for (const path of given.paths) {
    const answer = await page.goto(path);
    assert.equal(answer.status(), 200, path);
    assert.equal(new URL(page.url()).pathname, new URL(path, page.url()).pathname, "it led elsewhere");
    await inspect(path);
  }
}
