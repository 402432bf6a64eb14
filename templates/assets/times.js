// Times in the viewer's own zone and language. The server writes them in UTC.

/** @type {Intl.DateTimeFormatOptions} */
const TO_THE_MINUTE = { month: "short", day: "numeric", hour: "numeric", minute: "2-digit" };
const full = new Intl.DateTimeFormat(undefined, { dateStyle: "full", timeStyle: "long" });
const relative = new Intl.RelativeTimeFormat("en", { style: "short" });

/**
 * @param {Date} time
 * @param {string | undefined} style
 */
function inWords(time, style) {
  const minutes = Math.floor((Date.now() - time.getTime()) / 60_000);
  if (style === "ago" && minutes < 24 * 60) {
    if (minutes < 1) return "just now";
    const words = minutes < 60 ? relative.format(-minutes, "minute") : relative.format(-Math.floor(minutes / 60), "hour");
    return words.replace(".", "");
  }
  const year = time.getFullYear() === new Date().getFullYear() ? undefined : "numeric";
  return time.toLocaleString(undefined, { ...TO_THE_MINUTE, year, second: style === "exact" ? "2-digit" : undefined });
}

/** @param {ParentNode} root */
export function localizeTimes(root) {
  for (const element of root.querySelectorAll("time")) {
    const time = new Date(element.dateTime);
    const words = inWords(time, element.dataset.style);
    if (element.textContent !== words) element.textContent = words;
    element.title = full.format(time);
  }
}
