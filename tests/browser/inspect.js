// What every page must pass: axe in both themes, and nothing that sticks out of a phone's screen.

import { join } from "node:path";
import axe from "axe-core";

export const WIDE = { width: 1280, height: 800 };
export const NARROW = { width: 390, height: 844 };

/**
 * Saves a screenshot, if a folder for them is set.
 * @param {import("playwright-core").Page} page
 * @param {string} name
 */
export async function photograph(page, name) {
  const folder = process.env.DELEGANT_TEST_SCREENSHOTS;
  // A query can be longer than a file's name may be.
  const file = `${name.replace(/\W+/g, "-").slice(-200)}.png`;
  if (folder) await page.screenshot({ path: join(folder, file), fullPage: true });
}

/** Runs in the page. */
async function violations() {
  const found = await globalThis.axe.run({ resultTypes: ["violations"], preload: false });
  const grave = found.violations.filter(({ impact }) => impact === "serious" || impact === "critical");
  return grave.map(({ id, nodes }) => `${id} in ${nodes.length} places, as in ${nodes[0].html}\n${nodes[0].failureSummary}`);
}

/** Runs in the page. Tabs, code and Markdown tables may scroll sideways, and nothing else. */
function overflows() {
  const scrolls = (element) => element === document.documentElement || getComputedStyle(element).overflowX === "auto";
  const boxes = [...document.querySelectorAll("html, body *:not(.tabs, pre, .prose table, textarea)")];
  const tooWide = boxes.filter((box) => box.scrollWidth > box.clientWidth && scrolls(box));
  return tooWide.map((box) => `<${box.localName} class="${box.className}"> is ${box.scrollWidth - box.clientWidth} px too wide`);
}

/** Runs in the page. A flex container stretches a one-line control without any error. */
function stretches() {
  const tall = [...document.querySelectorAll("button, input, select")].filter((control) => control.checkVisibility() && control.offsetHeight > 80);
  return tall.map((control) => `${control.outerHTML} is ${control.offsetHeight} px high`);
}

/**
 * @param {import("playwright-core").Page} page
 * @param {string} name For its screenshots.
 * @returns {Promise<string[]>}
 */
export async function faultsOf(page, name) {
  const faults = [];
  await page.waitForLoadState();
  if (!(await page.evaluate(() => "axe" in globalThis))) await page.evaluate(axe.source);
  const before = page.viewportSize();
  for (const [size, colorScheme] of [[NARROW, "light"], [NARROW, "dark"], [WIDE, "dark"], [WIDE, "light"]]) {
    const view = `${size.width} ${colorScheme}`;
    await page.setViewportSize(size);
    await page.emulateMedia({ colorScheme });
    await photograph(page, `${name} ${view}`);
    // The theme changes only colours, so one narrow pass is enough.
    if (size === NARROW && colorScheme === "dark") continue;
    const found = [...(await page.evaluate(violations)), ...(await page.evaluate(overflows)), ...(await page.evaluate(stretches))];
    faults.push(...found.map((fault) => `(${view}) ${fault}`));
  }
  await page.setViewportSize(before);
  return faults;
}
