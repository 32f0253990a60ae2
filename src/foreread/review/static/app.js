// Shows the page that the address names.

import { accountPage } from "./account.js";
import { call } from "./api.js";
import { button, dialog, fill, h, isTyping, table, toast } from "./dom.js";
import { setupPage } from "./login.js";
import { statisticsPage } from "./statistics.js";
import { studyPage } from "./study.js";
import { worklistPage } from "./worklist.js";

const KEYS = [
  ["↑ ↓, Enter", "Choose and open a study"],
  ["/", "Search the worklist"],
  ["F2", "Go to the next blank or uncertain section"],
  ["Ctrl+Enter", "Confirm this section and go on; sign once nothing is left"],
  ["Alt+↑ ↓", "Previous or next image"],
  ["+ − 0, arrows", "Zoom, reset and pan, with the image selected"],
  ["Esc", "Leave the text, then the study"],
];
const showKeys = () =>
  dialog("Keyboard", table(["Key", "Action"], KEYS.map(([key, action]) => [h("kbd", {}, key), action])));

let showing = new AbortController();

async function show() {
  showing.abort();
  const { signal } = (showing = new AbortController());
  const main = fill(document.getElementById("main"));
  const [, page = "", argument] = location.hash.split("/");
  if (page === "setup") return setupPage(main, argument);
  const me = await call("GET", "/me");
  if (signal.aborted) return;
  const link = (to, label) =>
    h("a", { href: `#/${to}`, "aria-current": to === (page === "study" ? "" : page) }, label);
  fill(document.getElementById("top"),
    h("a.brand", { href: "#/" }, h("img", { src: "page/icon.svg", alt: "" }), "foreread"),
    h("nav", {}, link("", "Worklist"), link("signed", "Signed"), link("dismissed", "Dismissed"),
      link("statistics", "Editing")),
    h("span.notice", {}, "Research software, not a certified medical device"),
    button("Keys", showKeys, ".plain"),
    link("account", me.full_name));
  const context = { main, me, signal };
  if (page === "study") return studyPage(context, Number(argument));
  if (page === "statistics") return statisticsPage(context);
  if (page === "account") return accountPage(context);
  return worklistPage(context, ["signed", "dismissed"].includes(page) ? page : "open");
}

addEventListener("hashchange", show);
addEventListener("unhandledrejection", (event) => toast(event.reason.message));
addEventListener("keydown", (event) => event.key === "?" && !isTyping() && showKeys());
show();
