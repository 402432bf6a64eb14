// Chat: following a run as it goes, and staying at the end of the thread.

import { enhanceAttaching } from "./attaching.js";
import { morph, morphChildren, parse, pause, refresh } from "./live.js";

const NEAR_THE_END = 80;
const RECONNECT_MILLISECONDS = 1500;
const POLL_MILLISECONDS = 1000;
const BOOTSTRAP_FILES = "#bootstrap";

// Over HTTP/1.1 a browser has six connections to a host, for all its tabs. So only the tab that was last in front
// holds a stream open, and the others ask now and then.
const streams = new BroadcastChannel("streams");
let holdsStream = false;

/**
 * Makes a change, and stays at the end of the thread if the reader was there.
 * @param {Element} scroller
 * @param {() => void | Promise<void>} change
 */
async function staying(scroller, change) {
  const top = scroller.scrollTop;
  const wasAtEnd = scroller.scrollHeight - top - scroller.clientHeight < NEAR_THE_END;
  await change();
  if (wasAtEnd && scroller.scrollTop >= top) scroller.scrollTop = scroller.scrollHeight;
}

/**
 * Shows a run's events until it ends, the connection does, or the tab is to ask again.
 * @param {Element} scroller
 * @param {string} address
 * @returns {Promise<"end" | "error" | "again">}
 */
async function watch(scroller, address) {
  const events = new EventSource(holdsStream ? address : `${address}?once=1`);
  // One after another, so that an older answer never replaces a newer one.
  let filesShown = Promise.resolve();
  events.addEventListener("turn", ({ data }) => {
    const turn = parse(data).firstElementChild;
    const present = turn && document.getElementById(turn.id);
    if (present) staying(scroller, () => morph(present, turn));
    if (document.querySelector(BOOTSTRAP_FILES)) filesShown = filesShown.then(() => refresh(BOOTSTRAP_FILES));
  });
  events.addEventListener("draft", ({ data }) => {
    const draft = scroller.querySelector("[data-draft]");
    if (draft) staying(scroller, () => morphChildren(draft, parse(data)));
  });
  const isOnce = !holdsStream;
  const listening = new AbortController();
  const how = await new Promise((resolve) => {
    for (const how of ["end", "error"]) events.addEventListener(how, () => resolve(how));
    if (isOnce) events.addEventListener("turn", () => resolve("again"));
    streams.addEventListener("message", () => resolve("again"), { signal: listening.signal });
  });
  listening.abort();
  events.close();
  await filesShown;
  return how;
}

function takeStream() {
  if (document.hidden) return;
  holdsStream = true;
  streams.postMessage(null);
}

/** @param {Element} scroller */
async function follow(scroller) {
  scroller.scrollTop = scroller.scrollHeight;
  const addressNow = () => scroller.querySelector("[data-events]")?.getAttribute("data-events");
  if (!addressNow()) return;
  streams.addEventListener("message", () => (holdsStream = false));
  for (const sign of ["focus", "visibilitychange"]) addEventListener(sign, () => addressNow() && takeStream());
  takeStream();
  for (let address; (address = addressNow()); ) {
    const how = document.hidden && !holdsStream ? "again" : await watch(scroller, address);
    if (how !== "end") await pause(how === "error" ? RECONNECT_MILLISECONDS : POLL_MILLISECONDS);
    if (how !== "again" || "offline" in document.body.dataset) await staying(scroller, refresh);
  }
}

/** @param {HTMLFormElement} form */
function enhanceComposer(form) {
  const message = form.querySelector("textarea");
  if (!message) return;
  const files = form.querySelector("input[type=file]");
  if (files instanceof HTMLInputElement) enhanceAttaching(form, files, message);
  const hasKeyboard = matchMedia("(hover: hover)").matches;
  if (hasKeyboard && !document.querySelector("[autofocus][aria-invalid]")) message.focus();
  message.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing || !hasKeyboard) return;
    event.preventDefault();
    form.requestSubmit();
  });
  const addressee = form.querySelector("select");
  addressee?.addEventListener("change", async () => {
    history.replaceState(null, "", `?${new URLSearchParams({ agent: addressee.value })}`);
    await refresh();
  });
}

export function enhanceChat() {
  const [scroller, composer] = [document.querySelector(".scroller"), document.querySelector("[data-composer]")];
  if (scroller) follow(scroller);
  if (composer instanceof HTMLFormElement) enhanceComposer(composer);
}
