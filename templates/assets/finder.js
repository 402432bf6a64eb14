// Ctrl-K: going to any agent, conversation, run or page from the keyboard.

import { load, morphChildren, whileTyped } from "./live.js";

export function enhanceFinder() {
  const dialog = document.querySelector("dialog#finder");
  const form = dialog?.querySelector("form");
  const field = dialog?.querySelector("input");
  const results = dialog?.querySelector(".found");
  if (!(dialog instanceof HTMLDialogElement) || !form || !field || !results) return;

  const search = async () => {
    const page = await load(`${form.action}?${new URLSearchParams({ q: field.value })}`);
    const found = page?.getElementById("found");
    if (found) morphChildren(results, found);
  };
  const settled = whileTyped(field, search);
  /** @param {Event} event */
  const open = (event) => {
    event.preventDefault();
    dialog.showModal();
    field.select();
    field.dispatchEvent(new Event("input"));
  };
  document.querySelector("[data-find]")?.addEventListener("click", open);
  document.addEventListener("keydown", (event) => {
    if (event.key.toLowerCase() === "k" && (event.ctrlKey || event.metaKey)) open(event);
  });
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    await settled();
    results.querySelector("a")?.click();
  });
  dialog.addEventListener("keydown", (event) => {
    // In a search field, the first Escape would only empty it.
    if (event.key === "Escape") return dialog.close();
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step) return;
    event.preventDefault();
    const stops = [field, ...results.querySelectorAll("a")];
    const present = stops.findIndex((stop) => stop === document.activeElement);
    stops.at((present + step) % stops.length)?.focus();
  });
}
