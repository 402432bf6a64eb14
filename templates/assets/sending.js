// Sending a form: once, only when it can arrive, and with the page coming back to where the person was.

import { noteSending } from "./drafts.js";

const CHECK_MILLISECONDS = 8000;
/** A download leaves the page where it is, so its form must come back by itself. */
const BUSY_MILLISECONDS = 4000;
const UPLOAD_MILLISECONDS = 60_000;
const PLACE = "place";

/**
 * Why the form can't be sent now, if it can't. After a new sign-in it gets the token that it then needs.
 * @param {HTMLFormElement} form
 * @returns {Promise<(string | Node)[] | null>}
 */
async function obstacle(form) {
  const signIn = Object.assign(document.createElement("a"), { href: "/sign-in", target: "_blank", textContent: "Sign in in a new tab" });
  try {
    const answer = await fetch("/form-token", { signal: AbortSignal.timeout(CHECK_MILLISECONDS) });
    if (answer.redirected && "signOut" in form.dataset) return null;
    if (answer.redirected) return ["Your login has ended. ", signIn, ", then send this again."];
    const { user, token } = await answer.json();
    if (user !== document.body.dataset.user) return ["Somebody else has signed in. ", signIn, " as yourself, then send this again."];
    form.querySelector("[name=csrf]")?.setAttribute("value", token);
    return null;
  } catch {
    return ["The server can't be reached. What you typed is still here, so send it again in a while."];
  }
}

/** @type {WeakSet<HTMLFormElement>} */
const cleared = new WeakSet();

/**
 * @param {HTMLFormElement} form
 * @param {HTMLElement | null} submitter
 */
async function sendIfItCanArrive(form, submitter) {
  form.querySelector(".not-sent")?.remove();
  const changed = ["That button has just gone, because the page changed. What you typed is still here."];
  const why = (await obstacle(form)) ?? (submitter?.isConnected === false ? changed : null);
  form.ariaBusy = null;
  if (why) {
    const note = Object.assign(document.createElement("p"), { className: "error not-sent", role: "alert" });
    note.append("Not sent. ", ...why);
    form.append(note);
    return note.scrollIntoView({ block: "nearest" });
  }
  cleared.add(form);
  form.requestSubmit(submitter);
  cleared.delete(form);
}

/** @param {SubmitEvent} event */
function send(event) {
  const form = event.target;
  if (!(form instanceof HTMLFormElement) || form.method !== "post") return;
  if (form.ariaBusy === "true") return event.preventDefault();
  form.ariaBusy = "true";
  if (document.body.dataset.user && !cleared.has(form)) {
    event.preventDefault();
    return void sendIfItCanArrive(form, event.submitter);
  }
  const hasFiles = [...form.querySelectorAll("input")].some((input) => input.files?.length);
  setTimeout(() => (form.ariaBusy = null), hasFiles ? UPLOAD_MILLISECONDS : BUSY_MILLISECONDS);
  sessionStorage.setItem(PLACE, JSON.stringify([location.pathname, scrollY]));
  noteSending(form);
}

export function enhanceSending() {
  const [path, top] = JSON.parse(sessionStorage.getItem(PLACE) ?? "[]");
  sessionStorage.removeItem(PLACE);
  const hasNews = location.hash || document.querySelector(".refusal, .secret, [aria-invalid]");
  if (path === location.pathname && !hasNews) scrollTo({ top });
  document.addEventListener("submit", send);

  // A page that answers a post has the form's address. Reloading it should show the page, and not post again.
  const address = new URL(location.href);
  if (address.searchParams.has("do")) {
    for (const name of ["do", "of"]) address.searchParams.delete(name);
    history.replaceState(null, "", address);
  }
}
