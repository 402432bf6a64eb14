// What scripts add to pages that already work without them.

import { enhanceChat } from "./chat.js";
import { keepDrafts } from "./drafts.js";
import { enhanceFinder } from "./finder.js";
import { enhanceForms } from "./forms.js";
import { keepFresh, searchAsTyped, tailEntries } from "./live.js";
import { enhanceSending } from "./sending.js";
import { localizeTimes } from "./times.js";

localizeTimes(document);
setInterval(() => localizeTimes(document), 30_000);
keepDrafts();
enhanceForms();
enhanceSending();
enhanceFinder();
enhanceChat();
keepFresh();
tailEntries();
searchAsTyped();

// On a narrow screen the tabs scroll, and the open one may be out of sight.
// `scrollIntoView` would also scroll the page, and move the place from which the Tab key starts.
const tab = document.querySelector(".tabs [aria-current]");
const tabs = tab?.parentElement;
if (tab instanceof HTMLElement && tabs) {
  new ResizeObserver(() => (tabs.scrollLeft = tab.offsetLeft - (tabs.clientWidth - tab.offsetWidth) / 2)).observe(tabs);
}
