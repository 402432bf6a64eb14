// Conveniences for forms: copying a secret, proposing a name, and guarding against double posts and lost edits.

/** @param {Element} button */
async function copy(button) {
  const [secret, label] = [button.previousElementSibling, button.querySelector("span")];
  if (!secret || !label) return;
  try {
    await navigator.clipboard.writeText(secret.textContent ?? "");
    label.textContent = "Copied";
  } catch {
    // Browsers offer the clipboard only over HTTPS and on localhost.
    getSelection()?.selectAllChildren(secret);
    label.textContent = "Selected: copy it now";
  }
}

/**
 * Fills the name from the title, until the person types a name of their own.
 * @param {HTMLInputElement} name
 */
function proposeName(name) {
  const title = name.form?.querySelector("input[name=title]");
  if (!(title instanceof HTMLInputElement)) return;
  const slug = () => {
    const letters = title.value.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
    return letters.replace(/[^a-z0-9]+/g, "-").slice(0, name.maxLength).replace(/^-|-$/g, "");
  };
  let proposed = slug();
  title.addEventListener("input", () => {
    if (name.value === proposed || name.value === "") name.value = proposed = slug();
  });
}

/** @param {HTMLFormElement} form */
function guard(form) {
  let unsaved = form.dataset.guard === "unsaved";
  form.addEventListener("input", () => (unsaved = true));
  form.addEventListener("submit", () => (unsaved = false));
  addEventListener("beforeunload", (event) => unsaved && event.preventDefault());
}

/** @param {SubmitEvent} event */
function postOnce(event) {
  const form = event.target;
  if (!(form instanceof HTMLFormElement) || form.method !== "post") return;
  if (form.ariaBusy === "true") return event.preventDefault();
  form.ariaBusy = "true";
  // A download leaves the page where it is, so the form must come back by itself.
  setTimeout(() => (form.ariaBusy = null), 4000);
}

/**
 * An open popover leaves the page behind it clickable and reachable by Tab, so the keyboard is kept inside.
 * @param {KeyboardEvent} event
 */
function keepFocusInDialog(event) {
  const dialog = event.key === "Tab" && document.querySelector(".dialog:popover-open, .dialog:not([popover])");
  const stops = dialog ? [...dialog.querySelectorAll("a, button, select, textarea, input:not([type=hidden])")] : [];
  const [edge, other] = event.shiftKey ? [stops[0], stops.at(-1)] : [stops.at(-1), stops[0]];
  if (!(other instanceof HTMLElement) || document.activeElement !== edge) return;
  event.preventDefault();
  other.focus();
}

export function enhanceForms() {
  for (const button of document.querySelectorAll("[data-copy]")) button.addEventListener("click", () => copy(button));
  for (const input of document.querySelectorAll("input")) if ("slug" in input.dataset) proposeName(input);
  const { timeZone } = Intl.DateTimeFormat().resolvedOptions();
  for (const input of document.querySelectorAll("input")) if ("zone" in input.dataset) input.value ||= timeZone;
  for (const form of document.forms) if ("guard" in form.dataset) guard(form);
  for (const dialog of document.querySelectorAll(".dialog[role=dialog]")) {
    const first = dialog.querySelector("select, textarea, input:not([type=hidden], [type=radio]), input:checked");
    dialog.addEventListener("toggle", () => first instanceof HTMLElement && first.focus());
  }
  document.addEventListener("submit", postOnce);
  document.addEventListener("keydown", keepFocusInDialog);
  document.addEventListener("click", ({ target }) => {
    const menu = document.querySelector("[data-menu][open]");
    if (target instanceof Node && !menu?.contains(target)) menu?.removeAttribute("open");
  });

  // A page that answers a post has the form's address. Reloading it should show the page, and not post again.
  const address = new URL(location.href);
  if (address.searchParams.has("do")) {
    for (const name of ["do", "of"]) address.searchParams.delete(name);
    history.replaceState(null, "", address);
  }
}
