// The first journey, from the set-up link on: make a subagent, give it a file and a memory, and ask for its help.

import assert from "node:assert/strict";

/** @param {import("./play.js").Stage} stage */
export default async function ({ page, given, password, inspect, expectRefusal }) {
  const press = (name, within = page) => within.getByRole("button", { name, exact: true }).click();
  const follow = (name) => page.getByRole("link", { name, exact: true }).click();
  const field = (label) => page.getByLabel(label, { exact: true });

  await page.goto(given.setup);
  await inspect("set-up");
  await field("Email").fill("first@example.com");
  await field("Password").fill(password);
  await press("Create the operator");

  await follow("New subagent");
  // Unlike a click, typing does not wait until the page's script has run.
  await page.waitForLoadState();
  await field("Title").pressSequentially("Cost Analyst");
  assert.equal(await field("Name").inputValue(), "cost-analyst");
  await field("Capability").fill("Certificates: expiry dates and renewals");
  expectRefusal(409);
  await press("Create subagent");
  await page.locator("[name=name][aria-invalid]:focus").waitFor();
  await inspect("a name that is taken");
  await field("Title").fill("Certificate Wärter");
  await press("Create subagent");

  await page.getByText("Its identity token").waitFor();
  await page.waitForLoadState();
  await press("Copy");
  await page.getByText("Copied").waitFor();
  const token = await page.evaluate(() => navigator.clipboard.readText());
  const me = await page.request.get("/api/v1/me", { headers: { authorization: `Bearer ${token}` } });
  assert.equal((await me.json()).name, "certificate-warter");
  await inspect("its token");

  await follow("Edit its files");
  const editor = page.url();
  await field("Your text").fill("You watch **certificates**.");
  await press("Preview");
  await page.locator(".prose strong", { hasText: "certificates" }).waitFor();
  const other = await page.context().newPage();
  await other.goto(editor);
  await other.getByLabel("Your text").fill("Written in another tab.");
  await press("Save as version 2", other);
  await other.getByText("Saved as version 2.").waitFor();
  await other.close();
  expectRefusal(409);
  await press("Save as version 2");
  await page.locator(".theirs pre", { hasText: "Written in another tab." }).waitFor();
  await inspect("a conflict");
  await press("Save as version 3");
  await page.getByText("Saved as version 3.").waitFor();

  await page.waitForLoadState();
  await field("Your text").pressSequentially("Unsaved. ");
  const asked = page.waitForEvent("dialog").then((dialog) => dialog.accept());
  await follow("Memory");
  await asked;
  await press("Add a memory");
  await page.locator("[name=content]:focus").waitFor();
  await page.keyboard.type("The wildcard certificate expires on 3 March.");
  await inspect("a dialog");
  await press("Save memory");
  await page.getByText("The memory is saved.").waitFor();

  await page.getByRole("navigation", { name: "Main" }).getByRole("link", { name: "Chat" }).click();
  await field("Message").fill("Which certificates expire soon?");
  await page.waitForLoadState();
  await field("Message").press("Enter");
  await page.locator(".task", { hasText: "certificate-warter" }).getByText("Complete", { exact: true }).waitFor();
  await page.locator(".turn > .prose", { hasText: "expires on 3 March" }).waitFor();

  await press("Sign out");
  await page.getByRole("heading", { name: "Sign in" }).waitFor();
  expectRefusal(404);
  await page.goto(given.setup);
  await inspect("an error page");
}
