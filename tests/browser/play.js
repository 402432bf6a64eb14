// Plays one script in Chromium: `node play.js SCRIPT SETTING`. chromium.rs is what calls it.

import { once } from "node:events";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";
import { faultsOf, photograph, WIDE } from "./inspect.js";

/**
 * @typedef {object} Stage
 * @property {import("playwright-core").Page} page Already open. Paths are enough for `goto`.
 * @property {any} given What the Rust test handed over.
 * @property {string} password Everybody's.
 * @property {(name: string) => Promise<void>} inspect Checks the page as it stands, in both themes and at both widths.
 * @property {(name: string) => Promise<void>} cue Waits while the Rust test does its part.
 * @property {(status: number) => void} expectRefusal Browsers log a page with an error status. This excuses one.
 * @property {(login: string) => Promise<import("playwright-core").Page>} pageOf Another person's browser.
 * @property {(isOffline: boolean) => Promise<void>} setOffline
 */

const PATIENCE_MILLISECONDS = 30_000;
const QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"];

function findChromium() {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const places = ["chromium", "chromium-browser", "google-chrome"].flatMap((name) => folders.map((folder) => join(folder, name)));
  const found = places.find((place) => existsSync(place));
  if (!found) throw new Error("There is no chromium on PATH.");
  return found;
}

/** @param {string} name */
async function cue(name) {
  console.log(`cue ${name}`);
  await once(process.stdin.resume(), "data");
  process.stdin.pause();
}

const [script, setting] = process.argv.slice(2);
const { origin, start, login, scripts, test, password, given } = JSON.parse(setting);
const { default: play } = await import(pathToFileURL(script).href);
/** @type {string[]} */
const faults = [];
/** @type {number[]} */
const excused = [];

const browser = await chromium.launch({ executablePath: findChromium(), args: QUIET });
let wasOffline = false;

/** @param {string | null} login */
async function pageOf(login) {
  const context = await browser.newContext({
    baseURL: origin,
    viewport: WIDE,
    locale: "en-US",
    timezoneId: "Asia/Kolkata",
    javaScriptEnabled: scripts,
    permissions: ["clipboard-read", "clipboard-write"],
  });
  context.setDefaultTimeout(PATIENCE_MILLISECONDS);
  if (login) await context.addCookies([{ name: "delegant_login", value: login, url: origin, httpOnly: true }]);
  context.on("weberror", (thrown) => faults.push(`Uncaught: ${thrown.error().stack}`));
  context.on("console", (message) => {
    if (message.type() !== "error" || (wasOffline && message.text().includes("ERR_INTERNET_DISCONNECTED"))) return;
    const excuse = excused.findIndex((status) => message.text().includes(`a status of ${status}`));
    if (excuse >= 0) excused.splice(excuse, 1);
    else faults.push(`Console error at ${message.location().url}: ${message.text()}`);
  });
  await context.route(
    (url) => url.origin !== origin,
    (route) => {
      faults.push(`A page asked another host for ${route.request().url()}`);
      return route.abort();
    },
  );
  return context.newPage();
}

try {
  const page = await pageOf(login);
  /** @param {boolean} isOffline */
  const setOffline = (isOffline) => {
    wasOffline ||= isOffline;
    return page.context().setOffline(isOffline);
  };
  /** @param {string} name */
  const inspect = async (name) => {
    faults.push(...(await faultsOf(page, `${test} ${name}`)).map((fault) => `${name}: ${fault}`));
  };
  try {
    await page.goto(start);
    await play({ page, given, password, inspect, cue, pageOf, setOffline, expectRefusal: (status) => excused.push(status) });
  } catch (error) {
    await photograph(page, `${test} failed`);
    faults.push(`${error.stack}\nThe page at ${page.url()} says:\n${await page.locator("main").innerText()}`);
  }
} finally {
  await browser.close();
  for (const fault of faults) console.error(fault);
}
process.exit(faults.length > 0 ? 1 : 0);
