// The second journey, on a phone: link a subagent, reword its capability in place, and unlink it.

import assert from "node:assert/strict";
import { NARROW } from "./inspect.js";

/** @param {import("./play.js").Stage} stage */
export default async function ({ page, inspect, expectRefusal }) {
  const press = (name, within = page) => within.getByRole("button", { name, exact: true }).click();
  const roster = page.locator("#roster");
  const row = page.locator(".link", { hasText: "writer" });
  const dialog = page.getByRole("dialog");

  await page.setViewportSize(NARROW);
  await press("Menu");
  await page.getByRole("link", { name: "Agents", exact: true }).click();
  await page.getByRole("link", { name: "lead lead" }).click();
  await page.getByRole("link", { name: "Links", exact: true }).click();

  await press("Link a subagent");
  await dialog.getByLabel("Capability").fill("   ");
  await dialog.getByLabel("Example tasks, a new one").fill("Write the release notes");
  expectRefusal(422);
  await press("Link", dialog);
  await dialog.getByText("The capability is empty.").waitFor();
  await inspect("a refused dialog");
  await dialog.getByLabel("Capability").fill("Release notes");
  await press("Link", dialog);
  await roster.getByText("writer: Release notes").waitFor();

  await row.getByText("Edit", { exact: true }).click();
  assert.equal(await row.getByLabel("Example tasks, number 1").inputValue(), "Write the release notes");
  await row.getByLabel("Capability").fill("Runbooks and release notes");
  await inspect("editing in place");
  await press("Save link", row);
  await roster.getByText("writer: Runbooks and release notes").waitFor();

  const question = page.getByRole("alertdialog", { name: "Unlink dba?" });
  await press("Unlink", page.locator(".link").first());
  await inspect("asking first");
  await press("Unlink", question);
  await page.getByText("Unlinked dba.").waitFor();
  assert.doesNotMatch(await roster.innerText(), /dba/);
}
