// A double click decides one call, and Enter in a reason decides none.

/** @param {import("./play.js").Stage} stage */
export default async function ({ page, inspect }) {
  await page.goto("/t/team-1/inbox");
  await inspect("three requests");
  const approve = page.getByRole("button", { name: "Approve" }).first();
  await approve.click();
  await page.getByText("The call of dba is approved.").waitFor();
  // The second click of a slow double click, on the request that is now in the same place.
  await page.evaluate(() => document.getAnimations().forEach((animation) => (animation.pause(), (animation.currentTime = 450))));
  const { x, y } = await approve.boundingBox();
  await page.mouse.click(x + 5, y + 5);
  await page.reload();

  const request = page.locator(".approval").first();
  await request.getByLabel("Reason").pressSequentially("Not now.\nAsk tomorrow.");
  await request.getByRole("button", { name: "Deny" }).click();
  await page.getByText("The call of dba is denied.").waitFor();
}
