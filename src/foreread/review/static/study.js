// A study under review. Requests go one at a time, so their answers arrive in order.

import { call, poll, upload } from "./api.js";
import { button, dialog, fill, h, refill } from "./dom.js";
import { EvidencePanel, owningSection } from "./evidence.js";
import { heading } from "./heading.js";
import { SectionEditor } from "./section.js";
import { Viewer } from "./viewer.js";
import { tellUnused } from "./worklist.js";

const SAVE_AFTER = 400;

export async function studyPage({ main, me, signal }, id) {
  const path = `/studies/${id}`;
  let study = await call("GET", path);
  if (signal.aborted) return;
  let [line, timer, active, headed, failing] = [Promise.resolve(), 0, null, "", false];
  const editors = new Map();
  const inTurn = (work) => (line = line.catch(() => {}).then(work));
  const editable = () => me.role !== "viewer" && study.status !== "signed";
  const unsaved = () => [...editors.values()].filter((editor) => editor.dirty);

  async function save() {
    for (const editor of unsaved().filter((one) => !one.conflict)) {
      const [section, text] = [editor.section.name, editor.box.value];
      try {
        const saved = await call("PUT", `${path}/text`, { section, text, revision: editor.revision });
        const own = saved.sections.find((one) => one.name === section);
        // The service drops control characters, which is no one else's change.
        if (own.revision === editor.revision + 1) {
          if (editor.box.value === text) editor.accept(own);
          else Object.assign(editor, { saved: own.text, revision: own.revision });
        }
        failing = false;
        show(saved);
      } catch (error) {
        failing = error.message;
        if (error.status === 409) show(await call("GET", path));
        else drawFoot();
      }
    }
  }

  const act = (method, route, body) => inTurn(async () => {
    await save();
    try {
      if (unsaved().some((editor) => failing || editor.conflict)) throw new Error("Some text is not saved yet.");
      show(await call(method, path + route, body(study)));
    } catch (error) {
      panel.drawn = viewer.drawn = headed = null;
      show(await call("GET", path));
      throw error;
    }
  });

  const on = {
    changed() {
      clearTimeout(timer);
      timer = setTimeout(() => inTurn(save), SAVE_AFTER);
      drawFoot();
    },
    selected(editor) {
      active = editor;
      drawEvidence();
    },
    confirm: (editor) => act("POST", "/confirmations", () => ({ section: editor.section.name, revision: editor.revision })),
    toggle: (section, finding, stated) => act("PUT", "/findings", () => ({ section, finding, stated })),
    measure: (value) => (active ?? [...editors.values()].find((editor) => editor.numberBlanks().length))?.insert(value),
  };
  const viewer = new Viewer(id, (image, organ) => act("PUT", `/images/${image}/organ`, () => ({ organ })));
  const panel = new EvidencePanel(on);
  const [top, banner, body, foot] = [h("div.bar.patient"), h("div"), h("div"), h("div.foot")];
  fill(main, h("div.study", {}, top, viewer.element,
    h("section.report", { "aria-label": "Report" }, h("div.pages", {}, banner, body), foot), panel.element));

  function show(latest) {
    study = latest;
    const { sections, obstacles, version, ...rest } = study;
    if (headed !== (headed = JSON.stringify([rest, sections.length]))) {
      refill(top, heading(study, me, act, addImages));
      fill(banner, !study.reports.length && [h("p.unsigned", {}, "Unsigned draft"), study.warnings.map((text) => h("p.warning", {}, text))],
        study.late_images && h("p.warning", {}, "Images arrived after signing. Add an addendum if they change the report."));
    }
    const shown = sections.map((section) => {
      if (!editors.has(section.name)) editors.set(section.name, new SectionEditor(section, study.language, me.name, on));
      editors.get(section.name).update(section, editable());
      return editors.get(section.name).element;
    });
    if (study.reports.length) fill(body, signedReport(study), unsaved().map((editor) =>
      h("p.warning", {}, `This was typed here, and is not in the signed report: ${editor.box.value}`)));
    else if (shown.length !== body.children.length || shown.some((element, n) => element !== body.children[n])) fill(body, shown);
    viewer.update(study, editable());
    drawEvidence();
    drawFoot();
  }

  function drawEvidence() {
    for (const editor of editors.values()) {
      editor.active = editor === active;
      editor.highlight();
    }
    const sentence = active?.sentence();
    panel.show(study, active?.section, sentence, editable());
    if (active) viewer.explain(owningSection(study, active.section, sentence), sentence?.findings[0]);
  }

  function drawFoot() {
    const left = study.obstacles.length;
    const waiting = unsaved().length;
    const state = !waiting ? "Saved" : failing ? `Not saved. ${failing}` : "Saving…";
    if (study.status === "signed") {
      refill(foot, h("span.gap"), me.role === "signer" && button("Add addendum", addendum, "", { "data-key": "addendum" }),
        button("Next study", nextStudy, ".primary", { "data-key": "go" }));
    } else if (study.sections.length) {
      refill(foot, h(waiting && failing ? "span.fault" : "span.quiet", { role: "status" }, state), h("span.gap"),
        left > 0 && button(`${left} to deal with (F2)`, next, "", { "data-key": "next" }),
        me.role === "signer" && button("Sign", sign, ".primary", { disabled: left > 0 || study.progress !== null, "data-key": "go" }));
    }
  }

  // The next blank or unconfirmed section after the caret, round to the first.
  function next() {
    const stops = study.sections.flatMap(({ name, unconfirmed }, n) => {
      const editor = editors.get(name);
      const ranges = editor.blanks();
      return (ranges.length || !unconfirmed ? ranges : [[0, 0]]).map((range) => ({ editor, n, range }));
    });
    const here = active && study.sections.indexOf(active.section);
    const stop = stops.find(({ n, range }) => active && (n > here || (n === here && range[1] > active.box.selectionEnd))) ?? stops[0];
    stop?.editor.box.setSelectionRange(...stop.range);
    stop?.editor.box.focus();
    if (stop) on.selected(stop.editor);
  }

  async function proceed() {
    await inTurn(save);
    if (!study.obstacles.length) return me.role === "signer" && sign();
    if (active?.element.classList.contains("open")) await on.confirm(active);
    next();
  }

  async function sign() {
    await inTurn(save);
    const { version, sections, language, warnings } = study;
    const text = h("div.scroll.final", { lang: language }, warnings.map((warning) => h("p.warning", {}, warning)),
      sections.filter((s) => s.text.trim()).map((s) => h("p", {}, s.heading && h("b", {}, `${s.heading}: `), s.text)));
    const note = h("p.quiet", {}, `Signed as ${me.full_name}. It can then only be added to.`);
    if (await dialog(`Sign the report of ${study.patient_name || study.name}`, [text, note], "Sign",
      () => act("POST", "/signature", () => ({ version })))) foot.querySelector(".primary").focus();
  }

  function addendum() {
    const { version } = study;
    return dialog("Addendum", h("textarea.boxed", { name: "text", rows: 5, required: true, "aria-label": "Addendum" }),
      "Sign addendum", ({ text }) => act("POST", "/addenda", () => ({ version, text })));
  }

  async function nextStudy() {
    const first = (await call("GET", "/studies")).find((other) => other.id !== id && other.status === "drafted");
    location.hash = first ? `#/study/${first.id}` : "#/";
  }

  async function addImages(files) {
    tellUnused(await upload(`${path}/images`, files));
    await refresh();
  }

  const refresh = () => inTurn(async () => {
    await save();
    const latest = await call("GET", path);
    if (JSON.stringify(latest) !== JSON.stringify(study)) show(latest);
    return study.progress === null ? 2000 : 300;
  });

  addEventListener("keydown", (event) => {
    if (document.querySelector("dialog") || event.isComposing) return;
    if (event.key === "F2" && editable()) next();
    else if (event.key === "Enter" && (event.ctrlKey || event.metaKey) && editable()) proceed();
    else if (event.altKey && ["ArrowUp", "ArrowDown"].includes(event.key)) viewer.step(event.key === "ArrowUp" ? -1 : 1);
    else if (event.key === "Escape" && document.activeElement !== document.body) document.activeElement.blur();
    else if (event.key === "Escape") location.hash = "#/";
    else return;
    event.preventDefault();
  }, { signal });
  addEventListener("beforeunload", (event) => unsaved().length && event.preventDefault(), { signal });
  signal.onabort = () => inTurn(save).finally(() => {
    for (const editor of unsaved()) dialog("This text was not saved", h("p.final", {}, editor.box.value));
  });
  show(study);
  poll(signal, refresh);
}

function signedReport({ reports, language }) {
  const last = reports.at(-1);
  const delivery = { sent: "The PACS has it.", waiting: `Waiting to go to the PACS. ${last.delivery_error}` }[last.delivery];
  return h("article.section.signed", {}, h("p.final", { lang: language }, last.text), h("p.signature", {}, last.signed),
    delivery && h("p.quiet", {}, delivery));
}
