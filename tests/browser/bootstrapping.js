// A new subagent learns its specialty in a conversation, is linked by the line that it proposes, and gets a task.

/** @param {import("./play.js").Stage} stage */
export default async function ({ page, given, inspect, cue }) {
  const press = (name) => page.getByRole("button", { name, exact: true }).click();
  const send = async (text) => {
    await page.getByRole("button", { name: "Send", exact: true }).waitFor();
    await page.getByLabel("Message", { exact: true }).fill(text);
    await press("Send");
  };

  await page.goto("/t/team-1/new-agent");
  await page.getByLabel("Name", { exact: true }).fill("triage");
  await page.getByLabel("Parent", { exact: true }).selectOption("");
  await press("Create subagent");
  await press("Open its bootstrap chat");
  await page.getByText("Nothing more.").waitFor();

  await send(given.learning);
  await page.locator("[data-events]").waitFor();
  await cue("write");
  await page.locator("#bootstrap").getByText("You sort incidents.").waitFor();
  await inspect("files filling in");
  await cue("finish");
  await press("Link to lead");
  await page.getByText("Linked to lead").first().waitFor();

  await page.goto("/t/team-1/chat?agent=lead");
  await send(given.delegating);
  await page.getByText("Wake somebody.").waitFor();
  await page.locator(".task", { hasText: "triage" }).waitFor();
}
