// Conveniences for forms: copying a secret, proposing a name, growing a list, and keeping the focus in a dialog.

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
  const propose = () => {
    if (name.value !== proposed && name.value !== "") return;
    name.value = proposed = slug();
    name.dispatchEvent(new Event("input", { bubbles: true }));
  };
  title.addEventListener("input", propose);
  if (title.value !== title.defaultValue) propose();
}

/**
 * Adds an empty box to a list of texts.
 * @param {Element} list
 */
export function growList(list) {
  const last = [...list.querySelectorAll("textarea")].at(-1);
  const box = /** @type {HTMLTextAreaElement | undefined} */ (last?.cloneNode());
  if (!box) return;
  box.removeAttribute("id");
  box.value = "";
  last?.after(box);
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
  for (const dialog of document.querySelectorAll(".dialog[role=dialog]")) {
    const first = dialog.querySelector("select, textarea, input:not([type=hidden], [type=radio]), input:checked");
    dialog.addEventListener("toggle", () => first instanceof HTMLElement && first.focus());
  }
  document.addEventListener("input", ({ target }) => {
    const list = target instanceof HTMLTextAreaElement && target.matches("textarea:last-of-type") && target.closest(".list");
    if (list) growList(list);
  });
  document.addEventListener("keydown", keepFocusInDialog);
  document.addEventListener("click", ({ target }) => {
    const menu = document.querySelector("[data-menu][open]");
    if (target instanceof Node && !menu?.contains(target)) menu?.removeAttribute("open");
  });
}
