import { call, poll, query, upload } from "./api.js";
import { badge, button, dialog, field, fill, h, isTyping, meter, refill, toast, when } from "./dom.js";
import { acceptDrops, chooser } from "./dropping.js";

const PAGE = 100;
const TITLES = { open: "Worklist", signed: "Signed reports", dismissed: "Dismissed studies" };

export function statusOf(study) {
  if (study.progress !== null) return h("span.working", {}, meter(study.progress), study.progress ? "Drafting" : "Waiting");
  if (study.late_images) return badge("uncertain", "late images");
  return badge(study.status === "drafted" ? study.priority : study.status);
}

export function tellUnused({ unused }) {
  if (unused.length) toast(unused.slice(0, 3).join(" ") + (unused.length > 3 ? ` And ${unused.length - 3} more.` : ""));
}

export function worklistPage({ main, me, signal }, shelf) {
  let offset = 0;
  let drawn = "";
  const rows = h("tbody");
  const foot = h("div.buttons");
  const sending = h("span.working");
  const search = h("input", { type: "search", placeholder: "Patient or study", "aria-label": "Search" });
  const turn = (to) => {
    offset = to;
    return refresh();
  };
  search.oninput = () => turn(0);

  async function refresh() {
    const asked = query({ shelf, search: search.value, limit: PAGE, offset });
    const studies = await call("GET", `/studies${asked}`);
    if (asked === query({ shelf, search: search.value, limit: PAGE, offset }) && drawn !== JSON.stringify(studies)) {
      drawn = JSON.stringify(studies);
      refill(rows, studies.map(row), !studies.length && h("tr", {}, h("td.empty", { colSpan: 6 },
        shelf === "open" && !search.value ? "Nothing is waiting. Drop a study’s files or folder here." : "No studies.")));
      fill(foot, offset > 0 && button("Previous", () => turn(offset - PAGE)),
        studies.length === PAGE && button("Next", () => turn(offset + PAGE)));
    }
    return studies.some((study) => study.progress !== null) ? 400 : 2000;
  }

  async function take(files) {
    try {
      tellUnused(await upload("/studies", files, (share) => fill(sending, meter(share), "Uploading")));
    } finally {
      fill(sending);
    }
    await refresh();
  }

  const pull = () => dialog("Fetch from the PACS", field("Accession number", "accession"), "Fetch",
    async (wanted) => tellUnused(await call("POST", "/pulls", wanted)));
  const takes = shelf === "open" && me.role !== "viewer";
  if (takes) acceptDrops(signal, take);
  fill(main, h("section.sheet", {},
    h("div.bar", {}, h("h1", {}, TITLES[shelf]), sending, search,
      takes && [me.can_pull && button("Fetch from PACS", pull), chooser("Upload files", take),
        chooser("Upload a folder", take, true, ".primary")]),
    h("table.card.worklist", {},
      h("thead", {}, h("tr", {}, ["Status", "Patient", "Study", "Study date", "Findings", "Received"].map((t) => h("th", {}, t)))),
      rows),
    foot));
  poll(signal, refresh);

  addEventListener("keydown", (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step && !document.querySelector("dialog")) {
      const links = [...rows.querySelectorAll("a")];
      links[Math.max(links.indexOf(document.activeElement) + step, 0)]?.focus();
    } else if (event.key === "/" && !isTyping()) search.focus();
    else return;
    event.preventDefault();
  }, { signal });
}

function row(study) {
  const href = `#/study/${study.id}`;
  return h("tr", { onclick: () => (location.hash = href) },
    h("td", {}, statusOf(study)),
    h("td", {}, h("a", { href, "data-key": study.id }, study.patient_name || "Unnamed patient"), h("small", {}, study.patient_id)),
    h("td", {}, study.name, h("small", {}, study.description)),
    h("td", {}, study.date),
    h("td", {}, study.status === "signed" ? "" : study.findings.join("; ")),
    h("td.quiet", {}, when(study.received)));
}
