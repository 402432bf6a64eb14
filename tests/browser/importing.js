// Several agent files are previewed and imported at once, and a task is ranked as it is typed.

/** @param {import("./play.js").Stage} stage */
export default async function ({ page, inspect }) {
  const file = (name, text) => ({ name, mimeType: "text/markdown", buffer: Buffer.from(text) });

  await page.goto("/t/team-1/import");
  await page.getByLabel("Agent files").setInputFiles([
    file("keeper.md", "---\r\nname: Bee Keeper\r\ndescription: Use for: hives and honey\r\ntools: Task\r\n---\r\nKeep bees.\r\nCalmly."),
    file("README.md", "# Our agents"),
  ]);
  await page.getByLabel("Link them to").selectOption("lead");
  await page.getByRole("button", { name: "Preview" }).click();
  await page.getByText("a subagent can't delegate").waitFor();
  await page.getByText("Skipped").waitFor();
  await inspect("a preview");
  await page.getByRole("button", { name: "Import 1 subagent" }).click();
  await page.getByRole("link", { name: "Open the links of lead" }).click();

  await page.getByLabel("Task", { exact: true }).pressSequentially("Where is the honey?");
  await page.locator("#ranking li", { hasText: "Best match" }).getByText("bee-keeper").waitFor();
  await inspect("a ranking");
}
