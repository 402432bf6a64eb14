// Ctrl-K, searching a list, a model's draft of a link, and the bench's answer.

import assert from "node:assert/strict";

/** @param {import("./play.js").Stage} stage */
export default async function ({ page, inspect }) {
  const finder = page.getByRole("dialog", { name: "Find" });

  await page.keyboard.press("Control+k");
  await page.keyboard.type("back");
  await finder.getByText("Check the backups").waitFor();
  await inspect("finding");
  await page.keyboard.press("ArrowDown");
  await page.keyboard.press("Enter");
  await page.waitForURL(/\/chat\//);
  await page.keyboard.press("Control+k");
  await page.keyboard.type("agents");
  // What is typed before the page's script arrives is searched for too.
  const script = Promise.withResolvers();
  await page.route(/console\.js/, script.resolve, { times: 1 });
  await page.keyboard.press("Enter");
  await page.getByRole("searchbox", { name: "Search agents" }).pressSequentially("platform");
  await (await script.promise).continue();
  await page.getByRole("link", { name: "Database specialist" }).waitFor({ state: "detached" });
  await page.getByRole("link", { name: "Platform lead" }).click();
  await page.getByRole("link", { name: "Links", exact: true }).click();

  await page.getByRole("button", { name: "Draft with the model" }).first().click();
  await page.locator("#draft").waitFor();
  await inspect("a draft");
  await page.getByRole("button", { name: "Accept" }).click();
  await page.locator("#roster", { hasText: "Indexes and plans" }).waitFor();

  await page.getByLabel("Task", { exact: true }).pressSequentially("Why is it slow?");
  await page.getByRole("button", { name: "Ask the model" }).click();
  const answer = page.getByText("The model would not delegate.");
  await answer.waitFor();
  await page.waitForLoadState();
  const { y } = await answer.boundingBox();
  assert.ok(y > 0 && y < page.viewportSize().height, "the answer is out of sight");
}
