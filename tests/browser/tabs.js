// Twenty tabs follow one run over HTTP/1.1, and none claims that it is live while the server can't be reached.

/** @param {import("./play.js").Stage} stage */
export default async function ({ page, given, inspect, cue, setOffline }) {
  const tabs = [page];
  await page.goto(given.chat);
  while (tabs.length < 20) {
    tabs.push(await page.context().newPage());
    await tabs.at(-1).goto(given.chat);
  }
  for (const tab of tabs) await tab.locator("[data-draft]", { hasText: "Thinking it over" }).waitFor();

  await setOffline(true);
  await page.getByText("this page shows what was last known").waitFor();
  await inspect("offline");
  await setOffline(false);
  await page.locator(".offline").waitFor({ state: "detached" });
  await cue("answer");
  for (const tab of tabs) await tab.getByRole("button", { name: "Send", exact: true }).waitFor();
}
