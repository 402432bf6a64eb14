// Attach, paste and drop files in the chat, see one delegated, and download what comes back.

import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";

/** @param {import("./play.js").Stage} stage */
export default async function ({ page, inspect, given }) {
  await page.getByRole("link", { name: "Chat", exact: true }).click();
  // Unlike a click, an event that is made here does not wait until the page's script has run.
  await page.waitForLoadState();
  const message = page.getByRole("textbox", { name: "Message" });
  const bring = (name, how) =>
    message.evaluate(
      (box, [name, how]) => {
        const data = new DataTransfer();
        data.items.add(new File(["Some text"], name));
        const options = { bubbles: true, cancelable: true, clipboardData: data, dataTransfer: data };
        box.dispatchEvent(how === "paste" ? new ClipboardEvent(how, options) : new DragEvent(how, options));
      },
      [name, how],
    );

  await page.getByRole("button", { name: "Attach", exact: true }).setInputFiles(["tests/files/samples/costs.xlsx", "tests/files/samples/scan.pdf"]);
  await bring("pasted.txt", "paste");
  await bring("dropped.txt", "drop");
  await page.getByRole("button", { name: "Remove scan.pdf" }).click();
  await message.fill(`What costs the most? ${given.input}`);
  await inspect("files attached");
  await page.getByRole("button", { name: "Send" }).dblclick();

  const shared = page.getByRole("link", { name: "largest.csv", exact: true });
  await page.getByText("Done.", { exact: true }).waitFor();
  await inspect("a file that came back");
  const [download] = await Promise.all([page.waitForEvent("download"), shared.click()]);
  assert.equal(download.suggestedFilename(), "largest.csv");
  assert.equal(await readFile(await download.path(), "utf8"), "Object storage,1234.5\n");
}
