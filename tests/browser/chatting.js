// A delegation as it happens: the streamed reply, its live card, a reload, steering and stopping.

import assert from "node:assert/strict";

/** @param {import("./play.js").Stage} stage */
export default async function ({ page, given, inspect, cue }) {
  const press = (name) => page.getByRole("button", { name, exact: true }).click();
  const message = page.getByLabel("Message", { exact: true });
  const card = page.locator(".task");

  await page.getByRole("link", { name: "New chat" }).click();
  await message.fill(given.delegating);
  await page.waitForLoadState();
  await message.press("Enter");
  const streamed = page.locator("[data-draft] strong", { hasText: "dba" });
  await streamed.waitFor();

  await message.fill("Only the orders database");
  await page.reload();
  await streamed.waitFor();
  assert.equal(await message.inputValue(), "Only the orders database");
  await press("Steer");
  await page.getByText("to be read before its next step").waitFor();

  await cue("delegate");
  await card.getByText("· 1 look").waitFor();
  await card.locator("summary").click();
  await inspect("at work");
  await message.fill("Half a thought");

  await cue("report");
  await page.getByRole("button", { name: "Send", exact: true }).waitFor();
  await page.getByText("The backup is stale.").waitFor();
  await page.locator(".said", { hasText: "Only the orders database" }).waitFor();
  assert.equal(await page.getByText("Asking dba.").count(), 1);
  assert.equal(await message.inputValue(), "Half a thought");
  await inspect("an open report");

  await card.getByRole("link", { name: "Verified: the quote is in result e1" }).click();
  await page.locator("#e1").getByText("nine days old").waitFor();
  await page.getByRole("link", { name: "Conversation" }).click();

  await message.fill(given.endless);
  await press("Send");
  await page.locator("[data-draft]", { hasText: "Thinking" }).waitFor();
  await page.getByRole("link", { name: "Run", exact: true }).last().click();
  await page.getByLabel("Steering message").waitFor();
  await inspect("a run at work");
  await page.goBack();
  await press("Stop");
  await page.getByText("Stopped.", { exact: true }).waitFor();
}
