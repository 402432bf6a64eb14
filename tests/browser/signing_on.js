// A person who has no account is sent to the OpenID provider, and comes back to the page that they asked for.

import assert from "node:assert/strict";

/** @param {import("./play.js").Stage} stage */
export default async function ({ page, given, inspect }) {
  const home = new URL(page.url()).origin;
  // The provider's own page takes its style from another host.
  await page.route((url) => url.origin !== home && url.origin !== given.issuer, (route) => route.fulfill({ contentType: "text/css", body: "" }));
  await page.route((url) => url.origin === given.issuer, (route) => route.continue());

  await page.goto("/t/team-1/agents");
  await inspect("the way in");
  await page.getByRole("link", { name: "Continue with single sign-on" }).click();
  await page.getByRole("button", { name: "Authorize" }).waitFor();
  assert.equal(new URL(page.url()).searchParams.get("code_challenge_method"), "S256");
  await page.getByRole("button", { name: "pat", exact: true }).click();

  await page.waitForURL("**/t/team-1/agents");
  await page.getByText("sso@example.com").first().waitFor();
}
