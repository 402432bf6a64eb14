// From an edit to a published version: make a check, draft a Soul, replay past tasks, run the check and publish.

import assert from "node:assert/strict";

/** @param {import("./play.js").Stage} stage */
export default async function ({ page, inspect, given, cue }) {
  const press = (name, within = page) => within.getByRole("button", { name, exact: true }).click();
  const follow = (name) => page.getByRole("link", { name, exact: true }).click();

  await follow("Agents");
  await page.getByRole("link", { name: "dba dba" }).click();
  await page.getByRole("link", { name: "Why is the orders query slow?" }).click();
  await press("Make it a check");
  await page.getByText("It is now the check").waitFor();
  await inspect("a new check");

  await follow("Files");
  await follow("Draft");
  await page.getByLabel("Your text").fill(given.soul);
  await press("Save to the draft");
  await page.getByText("The live agent has not changed.").waitFor();
  await inspect("editing the draft");

  await follow("Try or publish it");
  await page.getByText("Likely cost").waitFor();
  await inspect("the draft");
  await page.getByRole("button", { name: "Replay 2 tasks" }).dblclick();
  await page.getByText("1 of 2 tasks done").waitFor();
  await inspect("a replay at work");
  await cue("let the model answer");
  await page.getByText("Of 2 tasks, 1 ended worse").waitFor();
  assert.match(await page.locator(".task").first().innerText(), /backups[^]*Worse/);
  await inspect("the comparison");

  await follow("Back to the draft");
  assert.equal(await page.getByRole("link", { name: "Replay under the draft" }).count(), 1);
  await press("Run them on the draft");
  await page.getByText("1 of 1 check passed").waitFor();
  await inspect("the checks' results");

  await follow("Back to the draft");
  await page.getByText("The draft passes them all.").waitFor();
  await press("Publish");
  await inspect("asking before publishing");
  await press("Publish", page.getByRole("alertdialog"));
  await page.getByText("Published as version 2.").waitFor();
  await inspect("the new version");
  await follow("Versions");
  await inspect("outcomes by version");
}
