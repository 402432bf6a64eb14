// The third journey: find a delegation in the audit log, cross to its other side, watch, verify and export.

import assert from "node:assert/strict";
import { join } from "node:path";

/** @param {import("./play.js").Stage} stage */
export default async function ({ page, given, inspect, cue }) {
  const press = (name) => page.getByRole("button", { name, exact: true }).click();
  const follow = (name) => page.getByRole("link", { name, exact: true }).click();
  const entries = page.locator("#entries > li > ol > li");

  await follow("Audit log");
  await page.getByText("More filters").click();
  await page.getByLabel("Action").selectOption("delegation");
  await page.getByLabel("Search entries").fill("backups");
  await press("Filter");
  await page.waitForURL(/q=backups.*action=delegation/);
  assert.equal(await entries.count(), 1);

  const time = entries.locator("time[title]");
  const inKolkata = new Date(await time.getAttribute("datetime")).toLocaleTimeString("en-US", { timeZone: "Asia/Kolkata" });
  assert.ok((await time.innerText()).includes(inKolkata.split(/\s/)[0]), "times are not in the viewer's zone");

  await page.getByText("lead delegated “Check the backups” to dba").click();
  await follow("dba's side");
  await page.getByText("dba started a delegated task").click();
  await inspect("an open entry");
  await follow("soul v2");
  await page.getByRole("heading", { name: "What version 2 changed" }).waitFor();

  await follow("Audit");
  await follow("Live tail");
  await page.getByRole("link", { name: "Live Pause" }).waitFor();
  const before = await entries.count();
  await cue("save a memory");
  await entries.nth(before).waitFor();
  assert.match(await entries.first().innerText(), /saved a memory for dba/);
  await follow("Live Pause");

  await press("Verify");
  await page.getByText("The chain is whole.").waitFor();
  await press("Export");
  await inspect("exporting");
  for (const [control, file] of [["public keys", "jwks.json"], ["Download JSON Lines", "dba.jsonl"]]) {
    const download = page.waitForEvent("download");
    await page.getByText(control).click();
    await (await download).saveAs(join(given.folder, file));
  }
  await press("Close");

  await cue("change an entry");
  await press("Verify");
  await page.getByText("The chain of dba is broken at entry 3.").waitFor();
  await inspect("a broken chain");
  await follow("Go to the entry");
  await entries.first().click();
  await entries.first().getByText("number 3 in the chain of dba").waitFor();
}
