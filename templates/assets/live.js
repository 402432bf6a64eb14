// Keeping parts of a page up to date with HTML from the server, without closing what the reader has opened.

import { localizeTimes } from "./times.js";

const TAIL_MILLISECONDS = 1500;
const TYPING_MILLISECONDS = 120;
const MAX_TYPED = 2000;
const MAX_TAILED_ENTRIES = 500;

/** @param {number} milliseconds */
export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/**
 * The server has escaped and sanitized whatever people and models wrote.
 * @param {string} html
 */
export function parse(html) {
  const template = document.createElement("template");
  template.innerHTML = html;
  localizeTimes(template.content);
  return template.content;
}

/**
 * Gives `present` the children of `wanted`, keeping the nodes that both have, and with them focus and selection.
 * @param {Element} present
 * @param {Node} wanted
 */
export function morphChildren(present, wanted) {
  const byId = new Map([...present.children].filter((child) => child.id).map((child) => [child.id, child]));
  /** @param {Node} node */
  const idOf = (node) => (node instanceof Element ? node.id : "");
  let next = present.firstChild;
  for (const child of [...wanted.childNodes]) {
    const alike = next && next.nodeName === child.nodeName && idOf(next) === idOf(child) ? next : null;
    const kept = byId.get(idOf(child)) ?? alike;
    if (kept === next && next) next = next.nextSibling;
    else present.insertBefore(kept ?? child, next);
    if (kept) morph(kept, child);
  }
  while (next) {
    const surplus = next;
    next = next.nextSibling;
    surplus.remove();
  }
}

/**
 * @param {Node} present
 * @param {Node} wanted
 */
export function morph(present, wanted) {
  if (!(present instanceof Element && wanted instanceof Element)) {
    if (present.nodeValue !== wanted.nodeValue) present.nodeValue = wanted.nodeValue;
    return;
  }
  for (const name of new Set([...present.getAttributeNames(), ...wanted.getAttributeNames()])) {
    const value = wanted.getAttribute(name);
    if (name === "open" || value === present.getAttribute(name)) continue;
    if (value === null) present.removeAttribute(name);
    else present.setAttribute(name, value);
  }
  morphChildren(present, wanted);
}

/**
 * The HTML at an address, or null while the server is away. If the page is no longer this person's to see, it is
 * loaded again so that the server can say why.
 * @param {string | URL} address
 */
export async function load(address) {
  const answer = await fetch(address).catch(() => null);
  showReachable(answer !== null && answer.status < 500);
  if (answer && (answer.redirected || [403, 404].includes(answer.status))) location.assign(location.pathname);
  const html = answer?.ok && !answer.redirected ? await answer.text().catch(() => null) : null;
  return html === null ? null : parse(html);
}

/**
 * While the server is away, nothing on the page may claim to be live or running.
 * @param {boolean} isReachable
 */
function showReachable(isReachable) {
  document.body.toggleAttribute("data-offline", !isReachable);
  if (isReachable) return document.querySelector(".offline")?.remove();
  if (document.querySelector(".offline")) return;
  const textContent = "The server can't be reached, so this page shows what was last known.";
  document.body.append(Object.assign(document.createElement("p"), { className: "banner warn offline", role: "status", textContent }));
}

/** Brings parts of the page up to date. */
export async function refresh(selector = "[data-live]") {
  const page = await load(location.href);
  for (const part of page ? document.querySelectorAll(selector) : []) {
    const fresh = page?.getElementById(part.id);
    if (fresh) morph(part, fresh);
    else if (!part.closest("form")?.querySelector("textarea")?.value) part.closest("form")?.remove();
  }
}

/** Refreshes for as long as the page has a `data-refresh`, which gives the seconds between two times. */
export async function keepFresh() {
  for (let part; (part = document.querySelector("[data-refresh]")); ) {
    await pause(Number(part.getAttribute("data-refresh")) * 1000);
    if (!document.hidden) await refresh();
  }
}

/** Adds audit entries to the top of the list as they are committed. */
export async function tailEntries() {
  const list = document.querySelector("[data-tail] #entries");
  while (list instanceof HTMLElement) {
    await pause(TAIL_MILLISECONDS);
    const address = new URL(location.href);
    address.searchParams.set("after", list.dataset.cursor ?? "0");
    const news = document.hidden ? null : (await load(address))?.getElementById("entries");
    if (!news) continue;
    list.dataset.cursor = news.dataset.cursor;
    const hasNews = news.children.length > 0;
    for (const group of news.querySelectorAll(".of-run")) {
      const earlier = document.getElementById(group.id);
      group.querySelector("ol")?.append(...(earlier?.querySelector("ol")?.children ?? []));
      earlier?.remove();
    }
    list.prepend(...news.children);
    if (hasNews) await refresh("#summary");
    if (list.children.length > 0) document.querySelector("[data-tail] .empty")?.remove();
    for (const old of [...list.querySelectorAll(":scope > li > ol > li")].slice(MAX_TAILED_ENTRIES)) {
      (old.previousElementSibling ? old : old.parentElement?.parentElement)?.remove();
    }
  }
}

/**
 * Searches as a field is typed in, one request at a time, so that an older answer never replaces a newer one.
 * @param {HTMLInputElement} field
 * @param {() => Promise<void>} search
 * @returns {() => Promise<void> | undefined} Waits until what is shown is for what is typed.
 */
export function whileTyped(field, search) {
  /** @type {Promise<void> | undefined} */
  let work;
  const catchUp = async () => {
    for (let asked; asked !== field.value; await search()) {
      await pause(TYPING_MILLISECONDS);
      asked = field.value;
    }
    work = undefined;
  };
  field.addEventListener("input", () => (work ??= catchUp()));
  // Not every browser holds a page back until its script has run.
  if (field.value !== field.defaultValue) work = catchUp();
  return () => work;
}

/** Keeps the page's live parts in step with a search form while it is typed in. */
export function searchAsTyped() {
  const field = document.querySelector("[data-as-typed] input[type=search]");
  if (!(field instanceof HTMLInputElement)) return;
  whileTyped(field, () => {
    const query = new URLSearchParams(location.search);
    for (const cursor of ["cursor", "older"]) query.delete(cursor);
    query.set(field.name, field.value.slice(0, MAX_TYPED));
    history.replaceState(null, "", `?${query}`);
    return refresh();
  });
}
