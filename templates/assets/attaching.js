// Attaching files to a message: by choosing, dropping or pasting them, each adding to those before it.

/**
 * @param {HTMLFormElement} form
 * @param {HTMLInputElement} input
 * @param {HTMLTextAreaElement} message
 */
export function enhanceAttaching(form, input, message) {
  const list = Object.assign(document.createElement("ul"), { className: "chips chosen", ariaLabel: "Attached files" });
  const note = Object.assign(document.createElement("p"), { className: "error", role: "alert" });
  message.closest(".field")?.after(list, note);
  /** @type {File[]} */
  let chosen = [];

  /** @param {File} file */
  function chip(file) {
    const remove = Object.assign(document.createElement("button"), { type: "button", className: "quiet", textContent: "×", ariaLabel: `Remove ${file.name}` });
    remove.addEventListener("click", () => {
      chosen = chosen.filter((other) => other !== file);
      show();
      message.focus();
    });
    const item = document.createElement("li");
    item.append(Object.assign(document.createElement("span"), { className: "clip", textContent: file.name }), remove);
    return item;
  }

  function show() {
    const transfer = new DataTransfer();
    for (const file of chosen) transfer.items.add(file);
    input.files = transfer.files;
    list.replaceChildren(...chosen.map(chip));
    message.required = chosen.length === 0;
  }

  /**
   * Why a file is left out, if it is.
   * @param {File} file
   */
  function obstacle(file) {
    const [mostBytes, mostFiles] = [Number(input.dataset.mostBytes), Number(input.dataset.mostFiles)];
    if (file.size > mostBytes) return `${file.name} is over the limit of ${mostBytes / 2 ** 20} MiB.`;
    return chosen.length < mostFiles ? "" : `${file.name} is left out, because a message has at most ${mostFiles} files.`;
  }

  /** @param {FileList | null | undefined} files */
  function add(files) {
    const refusals = [];
    for (const file of Array.from(files ?? [])) {
      const why = obstacle(file);
      if (why) refusals.push(why);
      else chosen.push(file);
    }
    note.textContent = refusals.join(" ");
    show();
  }

  input.addEventListener("change", () => add(input.files));
  input.addEventListener("cancel", show);
  message.addEventListener("paste", (event) => {
    // A spreadsheet puts both the text of its cells and a picture of them on the clipboard, and the text is meant.
    if (!event.clipboardData?.files.length || event.clipboardData.types.includes("text/plain")) return;
    event.preventDefault();
    add(event.clipboardData.files);
  });
  // On the whole page, because a file that misses the form would replace the page, and with it what was typed.
  for (const sign of /** @type {const} */ (["dragover", "dragleave", "drop"])) {
    document.addEventListener(sign, (event) => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      form.classList.toggle("dropping", sign === "dragover");
      if (sign === "drop") add(event.dataTransfer.files);
    });
  }
  // A refusal would come back as a page without the files.
  form.addEventListener("submit", (event) => {
    if (chosen.length === 0 || event.submitter?.id !== "steer") return;
    event.preventDefault();
    event.stopPropagation();
    note.textContent = "A steering message takes no files. Use Send next, or remove them.";
  });
  add(input.files);
}
