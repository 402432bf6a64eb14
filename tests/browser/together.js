// Two admins at once. One has an old page, uses Back, goes offline and loses their login, and loses nothing else.

import assert from "node:assert/strict";

/** @param {import("./play.js").Stage} stage */
export default async function ({ page, given, password, inspect, cue, expectRefusal, pageOf, setOffline }) {
  const press = (name, within = page) => within.getByRole("button", { name, exact: true }).click();
  const field = (label, within = page) => within.getByLabel(label, { exact: true });
  const unfold = (part, within = page) => within.getByRole("heading", { name: part, exact: true }).click();
  const colleague = await pageOf(given.colleague);
  page.on("dialog", (dialog) => dialog.accept());

  for (const each of [page, colleague]) {
    await each.goto("/t/team-1/agents/dba/settings");
    await unfold("Limits", each);
  }
  await field("Dollars", colleague).fill("2");
  await field("Seconds", colleague).fill("60");
  await press("Save limits", colleague);
  await colleague.getByText("The settings are saved.").waitFor();
  await unfold("Budget");
  await field("Dollars a day").fill("12");
  await field("Steps").fill("7");
  await field("Seconds").fill("90");
  expectRefusal(409);
  await press("Save limits");
  await page.locator(".theirs", { hasText: "60" }).waitFor();
  await inspect("a conflict");
  await press("Save limits");
  await page.getByText("In one run, 7 steps, 90 seconds, $2.00").waitFor();
  await page.getByText("What you typed here earlier is not saved yet.").waitFor();
  assert.equal(await field("Dollars a day").inputValue(), "12");
  await inspect("another form's draft");
  await page.getByRole("link", { name: "Discard it" }).click();
  await page.locator(".restored").waitFor({ state: "detached" });

  await page.getByRole("link", { name: "Files", exact: true }).click();
  await field("Your text").fill("Typed before Back.");
  await page.getByRole("link", { name: "Memory", exact: true }).click();
  await page.getByText("Nothing remembered yet").waitFor();
  await colleague.goto("/t/team-1/agents/dba/files/soul");
  await field("Your text", colleague).fill("Saved meanwhile.");
  await press("Save as version 2", colleague);
  await colleague.getByText("Saved as version 2.").waitFor();
  await page.goBack();
  await page.waitForFunction(() => document.querySelector("textarea").value === "Typed before Back.");
  expectRefusal(409);
  await page.getByRole("button", { name: "Save as version" }).click();
  await page.locator(".theirs pre", { hasText: "Saved meanwhile." }).waitFor();

  await page.waitForURL(/soul$/);
  await page.reload();
  await page.locator(".restored").waitFor();
  expectRefusal(409);
  await page.getByRole("button", { name: "Save as version" }).click();
  await page.locator(".theirs pre", { hasText: "Saved meanwhile." }).waitFor();

  await colleague.goto("/t/team-1/new-provider?preset=ollama");
  await field("Base URL", colleague).fill("https://typed.example.com/v1");
  await colleague.getByRole("link", { name: "Anthropic", exact: true }).click();
  await colleague.waitForURL(/anthropic/);
  assert.match(await field("Base URL", colleague).inputValue(), /api\.anthropic\.com/);

  await colleague.goto("/t/team-1/agents/lead/files/vision");
  await field("Your text", colleague).fill("Typed before it was archived.");
  await cue("archive the parent");
  colleague.once("dialog", (dialog) => dialog.accept());
  await colleague.reload();
  await colleague.locator(".unsent pre", { hasText: "Typed before it was archived." }).waitFor();

  await field("Your text").fill("Typed before the login ended.");
  await setOffline(true);
  await press("Save as version 3");
  await page.getByText("The server can't be reached.").waitFor();
  await setOffline(false);
  await cue("restore the parent, and end the login");
  await press("Save as version 3");
  const opened = page.context().waitForEvent("page");
  await page.getByRole("link", { name: "Sign in in a new tab" }).click();
  const second = await opened;
  await inspect("an ended login");
  await field("Email", second).fill(given.email);
  await field("Password", second).fill(password);
  await press("Sign in", second);
  await second.getByRole("link", { name: "New chat" }).click();
  await press("Save as version 3");
  await page.getByText("Saved as version 3.").waitFor();
  assert.equal(await page.locator(".restored").count(), 0);

  await field("Message", second).fill("Not for the next person");
  await second.getByLabel("Read-only").check();
  await second.reload();
  await second.waitForFunction(() => document.querySelector("[name=read_only]").checked);
  await press("Sign out");
  await second.getByRole("heading", { name: "Sign in" }).waitFor();
  assert.doesNotMatch(await second.evaluate(() => JSON.stringify(sessionStorage)), /next person/);
}
