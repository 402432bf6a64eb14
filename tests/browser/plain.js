// With scripts off and by keyboard alone: edit a link, be asked before unlinking, and get an answer in chat.

import assert from "node:assert/strict";

/** @param {import("./play.js").Stage} stage */
export default async function ({ page, given }) {
  /** Presses Tab until the control has the focus, and then Enter. */
  const reach = async (control) => {
    await control.waitFor();
    for (let presses = 0; (await control.and(page.locator(":focus")).count()) === 0; presses++) {
      assert.ok(presses < 60, `Tab never reaches ${control}`);
      await page.keyboard.press("Tab");
    }
    await page.keyboard.press("Enter");
  };
  const button = (name) => page.getByRole("button", { name, exact: true });

  await page.goto("/t/team-1/chat");
  await page.getByLabel("Message").fill(given.script);
  await reach(button("Send"));
  await page.getByText("All is well.").waitFor();
  assert.match(await page.locator(".turn time").innerText(), / UTC$/);

  await page.goto("/t/team-1/agents/lead/links");
  await reach(page.getByText("Edit", { exact: true }));
  await page.keyboard.press("Tab");
  await page.keyboard.press("ControlOrMeta+a");
  await page.keyboard.type("Typed by hand");
  await reach(button("Save link"));
  await page.locator("#roster").getByText("Typed by hand").waitFor();

  const question = page.getByRole("alertdialog", { name: "Unlink dba?" });
  await reach(button("Unlink"));
  await question.waitFor();
  await page.keyboard.press("Escape");
  await question.waitFor({ state: "hidden" });
  await reach(button("Unlink"));
  await reach(question.getByRole("button", { name: "Unlink" }));
  await page.getByText("No subagent is linked").waitFor();
}
