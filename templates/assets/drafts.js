// Keeping what was typed into any form until it has been delivered: over a reload, Back, another form's save or a new
// sign-in. Drafts belong to one tab and one person, and never hold a secret.

import { growList } from "./forms.js";

/** @typedef {HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement} Control */
/**
 * @typedef {object} Typed
 * @property {string[]} values
 * @property {string} [label] Only a field for text has one.
 * @property {string[]} seen The marks of the stored value that was edited, by which the server finds a conflict.
 * @property {string | null} proposed What the page had put there, unless the page was itself showing a refusal.
 */
/** @typedef {Record<string, Typed>} Draft */

const DRAFT = "draft ";
const SENDING = "sending";
const { user } = document.body.dataset;
const signOuts = new BroadcastChannel("sign-out");
let isLeavingByForm = false;

/** @param {HTMLFormElement} form */
function keyOf(form) {
  const { pathname, searchParams } = new URL(form.getAttribute("action") ?? "", location.href);
  return `${DRAFT}${user} ${pathname} ${searchParams.get("do")} ${searchParams.get("of")}`;
}

/** @type {(form: HTMLFormElement) => Draft | null} */
const draftOf = (form) => JSON.parse(sessionStorage.getItem(keyOf(form)) ?? "null");

/** @type {(form: HTMLFormElement, name: string) => Control[]} */
const controls = (form, name) => /** @type {Control[]} */ ([...form.elements]).filter((control) => control.name === name);

/** @type {(form: HTMLFormElement, name: string) => string[]} */
const valuesOf = (form, name) => new FormData(form).getAll(name).map(String);

/** @param {Control} control */
const isChoice = (control) => ["checkbox", "radio"].includes(control.type);

/** @param {HTMLFormElement} form */
const wasReturned = (form) => form.querySelector("[data-returned]") !== null;

/** @type {(form: HTMLFormElement, name: string) => string} */
function proposedFor(form, name) {
  const [control] = controls(form, name);
  if (control instanceof HTMLSelectElement) return [...control.options].find((option) => option.defaultSelected)?.value ?? "";
  return control?.defaultValue ?? "";
}

/** @param {Control} control */
function mayBeKept({ form, name, type, autocomplete, dataset }) {
  const isSecret = ["password", "file"].includes(type) || autocomplete === "one-time-code" || "private" in dataset;
  return form?.method === "post" && name !== "" && !isSecret;
}

/**
 * The fields that somebody quick has changed before this script arrived.
 * @param {HTMLFormElement} form
 */
function changedAlready(form) {
  const isChanged = (/** @type {Control} */ control) => {
    if (control instanceof HTMLSelectElement) return false;
    return control instanceof HTMLInputElement && isChoice(control) ? control.checked !== control.defaultChecked : control.value !== control.defaultValue;
  };
  const fields = /** @type {Control[]} */ ([...form.elements]).filter((control) => control.matches("input, textarea"));
  return fields.filter((control) => mayBeKept(control) && isChanged(control)).map(({ name }) => name);
}

/**
 * @param {HTMLFormElement} form
 * @param {string[]} names
 */
function remember(form, names) {
  const draft = draftOf(form) ?? {};
  for (const name of names) {
    const proposed = wasReturned(form) ? null : proposedFor(form, name);
    const [label] = valuesOf(form, `label:${name}`);
    draft[name] = { values: valuesOf(form, name), label, seen: valuesOf(form, `seen:${name}`), proposed };
  }
  sessionStorage.setItem(keyOf(form), JSON.stringify(draft));
}

/**
 * @param {HTMLFormElement} form
 * @param {string} name
 * @param {Typed} typed
 */
function fill(form, name, { values, seen }) {
  const list = controls(form, name)[0]?.closest(".list");
  while (list && controls(form, name).length < values.length) growList(list);
  controls(form, name).forEach((control, index) => {
    if (control instanceof HTMLInputElement && isChoice(control)) control.checked = values.includes(control.value);
    else control.value = values[index] ?? "";
  });
  for (const mark of controls(form, `seen:${name}`)) mark.remove();
  form.append(...seen.map((value) => Object.assign(document.createElement("input"), { type: "hidden", name: `seen:${name}`, value })));
}

/**
 * @param {HTMLFormElement} form
 * @param {string[]} newer Fields whose text is newer than the draft's.
 */
function restore(form, newer) {
  // A page that proposes something else than it did, as after choosing a template, is believed.
  const stillApplies = (/** @type {[string, Typed]} */ [name, { values, seen, proposed }]) =>
    !newer.includes(name) && String(values) !== String(valuesOf(form, name)) && (seen.length > 0 || proposed === null || proposed === proposedFor(form, name));
  const restored = Object.entries(draftOf(form) ?? {}).filter(stillApplies);
  if (restored.length === 0) return sessionStorage.removeItem(keyOf(form));
  for (const [name, typed] of restored) fill(form, name, typed);
  form.closest("details")?.setAttribute("open", "");
  const dialog = form.closest("[popover]");
  if (dialog instanceof HTMLElement) dialog.showPopover();
  if (form.matches(".composer, .deciding")) return;
  const discard = Object.assign(document.createElement("a"), { href: location.pathname + location.search, textContent: "Discard it" });
  discard.toggleAttribute("data-discard");
  const note = Object.assign(document.createElement("p"), { className: "hint restored" });
  note.append("What you typed here earlier is not saved yet. ", discard);
  form.prepend(note);
}

/**
 * Shows the text of a draft whose form is not on its page.
 * @param {string} key
 */
function giveBack(key) {
  /** @type {(tag: string, properties: object) => HTMLElement} */
  const element = (tag, properties) => Object.assign(document.createElement(tag), properties);
  /** @type {Typed[]} */
  const fields = Object.values(JSON.parse(sessionStorage.getItem(key) ?? "{}"));
  const texts = fields.filter(({ label, values }) => label && values.join("").trim());
  if (texts.length === 0) return;
  const card = element("section", { className: "card body stack tight unsent refusal", ariaLabel: "What you typed" });
  const discard = element("button", { textContent: "Discard it" });
  discard.addEventListener("click", () => {
    sessionStorage.removeItem(key);
    card.remove();
  });
  card.append(element("h2", { textContent: "What you typed is not saved, and its form is no longer on this page" }));
  for (const { label, values } of texts) {
    card.append(element("h3", { textContent: label }), element("pre", { textContent: values.join("\n"), tabIndex: 0 }));
  }
  card.append(discard);
  document.querySelector("main")?.append(card);
}

/** Drops the draft of the form that this page answers, if it was delivered. */
function settleSent() {
  const key = sessionStorage.getItem(SENDING);
  sessionStorage.removeItem(SENDING);
  const [navigation] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType("navigation"));
  const isAnswer = navigation.redirectCount > 0 || new URL(navigation.name).searchParams.has("do");
  const isPreview = document.querySelector("[data-guard] [data-returned]");
  if (key && user && isAnswer && !isPreview && !("refused" in document.body.dataset)) sessionStorage.removeItem(key);
}

/** @param {(key: string) => boolean} isUnwanted */
function forget(isUnwanted) {
  for (const key of Object.keys(sessionStorage)) if (key.startsWith(DRAFT) && isUnwanted(key)) sessionStorage.removeItem(key);
}

/** @param {HTMLFormElement} form */
export function noteSending(form) {
  isLeavingByForm = true;
  sessionStorage.setItem(SENDING, keyOf(form));
  if (!("signOut" in form.dataset)) return;
  forget(() => true);
  signOuts.postMessage(null);
}

export function keepDrafts() {
  settleSent();
  signOuts.addEventListener("message", () => {
    forget(() => true);
    if (user) location.assign("/sign-in");
  });
  if (!user) return;
  forget((key) => !key.startsWith(`${DRAFT}${user} `));
  const forms = [...document.forms].filter((form) => form.method === "post");
  for (const form of forms) {
    const [draft, changed] = [draftOf(form), changedAlready(form)];
    if (draft && !wasReturned(form)) restore(form, changed);
    // After a conflict the draft keeps its old marks, so that a reload does not pass for having settled it.
    else if (draft && !form.querySelector(".theirs")) remember(form, Object.keys(draft));
    if (changed.length > 0) remember(form, changed);
  }
  const ofThisPage = Object.keys(sessionStorage).filter((key) => key.startsWith(`${DRAFT}${user} ${location.pathname} `));
  const homeless = ofThisPage.filter((key) => !forms.some((form) => keyOf(form) === key));
  if (!document.querySelector(".unsent")) homeless.forEach(giveBack);
  document.addEventListener("input", ({ target }) => {
    const control = /** @type {Control} */ (target);
    if (control.form && mayBeKept(control)) remember(control.form, [control.name]);
  });
  document.addEventListener("click", ({ target }) => {
    const form = target instanceof Element && target.closest("[data-discard]")?.closest("form");
    if (!form) return;
    sessionStorage.removeItem(keyOf(form));
    form.reset();
    // A link to the address that is open would only scroll, if that has a fragment.
    if (target.closest(".restored")) location.assign(location.pathname + location.search);
  });
  addEventListener("beforeunload", (event) => {
    if (!isLeavingByForm && forms.some((form) => "guard" in form.dataset && draftOf(form))) event.preventDefault();
  });
}
