// The page is drawn from `state` alone, and drawn again whenever that changes.

const FEWEST_EXAMPLES = 4; // enough to see how a wording is used
const MOST_EXAMPLES = 5; // more would be skipped, not read
const NOTE_MS = 8000; // time to read two lines

const first = mined();
const state = { taxonomy: first, saved: first, earlier: [], search: "", dialog: null, note: null };
const root = document.getElementById("page");

function set(values) {
  Object.assign(state, values);
  draw();
}

function tell(text, refused = false) {
  const note = text && { text, refused };
  set({ note });
  setTimeout(() => state.note === note && !isTyping() && set({ note: null }), NOTE_MS);
}

function edit(change, told) {
  unlessRefused(() => {
    const taxonomy = change(state.taxonomy);
    Object.assign(state, { taxonomy, earlier: [...state.earlier, state.taxonomy], dialog: null });
    tell(told);
  });
}

function unlessRefused(act) {
  try {
    act();
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    state.dialog = null;
    tell(error.message, true);
  }
}

function undo() {
  if (!state.earlier.length) return;
  Object.assign(state, { taxonomy: state.earlier.at(-1), earlier: state.earlier.slice(0, -1) });
  tell(say.undone);
}

function save() {
  if (isTyping()) document.activeElement.blur();
  const href = URL.createObjectURL(new Blob([asYaml(state.taxonomy)], { type: "application/yaml" }));
  Object.assign(document.createElement("a"), { href, download: "taxonomy.yaml" }).click();
  set({ saved: state.taxonomy, dialog: { view: savedDialog } });
}

// Whether a name has been typed that is not in the state yet.
function isTyping() {
  const field = document.activeElement;
  return field.matches("input.name") && field.value !== field.defaultValue;
}

// Parts that several views share.

const has = (search, ...texts) => texts.some((text) => text.toLowerCase().includes(search.trim().toLowerCase()));
const isSought = (finding, search) => has(search, finding.name, ...finding.terms.map((term) => term.text));
const commonestFirst = (items) => [...items].sort((a, b) => b.count - a.count);
const titleOf = (section) => section || say.findings;
const patientsOf = ({ count, summed }) => (summed ? say.upTo(say.patients(count)) : say.patients(count));
const highlighted = ([before, term, after]) => [before, h("mark", {}, term), after];

const chip = (text, remove) =>
  h("span.chip", { key: text }, text,
    remove && button("×", remove, ".remove", { "aria-label": say.remove(text), title: say.remove(text) }));

const toggle = (label, title, checked, change) =>
  h("label", { title }, h("input", { type: "checkbox", checked: Boolean(checked), onchange: () => change(!checked) }), label);

// One sentence of each wording in turn, so that every wording is seen.
function examples({ terms }, most = Math.min(MOST_EXAMPLES, Math.max(FEWEST_EXAMPLES, terms.length))) {
  const turns = Array.from({ length: most }, (_, turn) => terms.flatMap((term) => term.examples.slice(turn, turn + 1)));
  const sentences = new Map(turns.flat().map((example) => [example.join(""), example]));
  return h("ul.examples", {}, [...sentences.values()].slice(0, most).map((example) => h("li", {}, highlighted(example))));
}

// The findings.

function proposal(finding) {
  const answer = (label, variant) =>
    button(label, () => edit((t) => withVariant(t, finding, variant)), "", {
      "aria-pressed": !finding.proposed_variant && finding.variant === variant,
    });
  return h("div.row.proposal", { key: finding.id, role: "group", "aria-label": say.proposal(finding.name) },
    h("div.controls", {},
      h("p", {}, h("strong", {}, say.proposal(finding.name))),
      h("p.quiet", {}, `${titleOf(finding.section)} · ${patientsOf(finding)}`),
      h("div.line", {}, answer(say.approve, true), answer(say.reject, false))),
    examples(finding, FEWEST_EXAMPLES - 1));
}

function nameField(finding) {
  const onchange = ({ target }) => {
    const name = tidied(target.value);
    if (name === finding.name) draw();
    else edit((t) => renamed(t, finding, name), say.renamed(name));
  };
  const onkeydown = ({ key, target }) => {
    if (key === "Escape") target.value = finding.name;
  };
  const { name } = finding;
  // A spelling checker may send what it checks to its maker.
  return h("input.name", { defaultValue: name, value: name, spellcheck: false, "aria-label": say.name, onchange, onkeydown });
}

function removeTerm(finding, term) {
  const twin = finding.terms.find((t) => t !== term && t.key === term.key);
  const lingers = twin && (!term.site || !finding.site || term.site === finding.site);
  edit((t) => withoutTerm(t, finding, term), lingers ? say.stillMatches(term.text, twin.text) : say.removed(term.text));
}

function findingRow(finding) {
  const change = (values) => edit((t) => changed(t, finding, values));
  const parents = state.taxonomy.findings.filter((f) => finding.feature_of.includes(f.id));
  const qualifiers = Object.entries(finding.counts).sort((a, b) => b[1] - a[1]);
  const facts = [
    [say.site, finding.site],
    [say.featureOf, parents.map((f) => f.name).join(say.comma)],
    [say.qualifiers, qualifiers.map(([key, count]) => `${key}\u00a0${finding.summed ? "≤" : ""}${count}`).join(say.comma)],
  ].filter(([, value]) => value);
  return h("article.row", {
    key: finding.id, "aria-label": finding.name, "data-reviewed": Boolean(finding.reviewed), "data-feature": parents.length > 0,
  },
    h("div.controls", {},
      h("div.head", {},
        h("input.tick", {
          type: "checkbox", checked: Boolean(finding.reviewed), "aria-label": say.reviewed, title: say.reviewed,
          onchange: () => change({ reviewed: !finding.reviewed }),
        }),
        nameField(finding),
        h("span.count", {}, patientsOf(finding))),
      h("div.line", {}, h("span.quiet", {}, say.wordings),
        finding.terms.map((term) => chip(term.text, finding.terms.length > 1 && (() => removeTerm(finding, term))))),
      facts.length > 0 &&
        h("div.line.facts", {}, facts.map(([label, value]) => h("span", {}, h("span.quiet", {}, label), " ", value))),
      h("div.line.actions", {},
        button(say.merge, () => set({ dialog: { view: mergeDialog, finding, search: "" } })),
        button(say.drop, () => set({ dialog: { view: dropDialog, finding } })),
        toggle(say.variant, say.variantHelp, finding.variant, (on) => edit((t) => withVariant(t, finding, on))),
        toggle(say.history, say.historyHelp, finding.history, (history) => change({ history })))),
    examples(finding));
}

// Each disease, followed by the features that describe it first.
function nested(findings) {
  const ranked = commonestFirst(findings);
  const featuresOf = ({ id }) => ranked.filter((f) => f.feature_of[0] === id);
  return ranked.filter((f) => !f.feature_of.length).flatMap((f) => [f, ...featuresOf(f)]);
}

// What was not understood, and what was learned to be no finding.

function outcome({ section, term, graded }) {
  if (graded && state.taxonomy.normal_wording.includes(graded)) return say.nowNormal;
  const findings = inSection(state.taxonomy, section);
  const readers = unique(term.seen.map((site) => readAs(findings, term.key, site)));
  if (readers.every(Boolean)) return readers.map((f) => (f.variant ? `${f.name} (${say.variant})` : f.name)).join(say.comma);
  const alike = archive.unknown.filter((row) => row.term.key === term.key);
  const shared = sharer(state.taxonomy, { section, terms: [term] });
  return !shared && alike.some((row) => state.taxonomy.normal_wording.includes(row.term.text)) && say.nowNormal;
}

function callNormal(row) {
  const finding = findingFor(state.taxonomy, row);
  // Normal wording holds for every organ, and "enlarged" is not normal for all of them.
  if (row.term.deviates || (!row.graded && sharer(state.taxonomy, finding))) {
    edit((t) => withFinding(t, { ...finding, variant: true }), say.keptAsVariant(finding.name));
  } else {
    const text = row.graded ?? row.term.text;
    edit((t) => withNormal(t, [text]), say.droppedNormal(text));
  }
}

function unknownRow(row) {
  const create = () => {
    const finding = findingFor(state.taxonomy, row);
    edit((t) => withFinding(t, finding), say.added(finding.name, titleOf(row.section)));
  };
  const add = () => set({ dialog: { view: mergeDialog, finding: findingFor(state.taxonomy, row), search: "" } });
  const decided = outcome(row);
  const sites = row.term.seen.filter(Boolean);
  return h("div.row.unknown", { key: archive.unknown.indexOf(row), role: "group", "aria-label": row.clause.join("") },
    h("p", {}, highlighted(row.clause), sites.length > 0 && h("span.quiet", {}, ` · ${say.site} ${sites.join(say.comma)}`)),
    h("span.count", {}, archive.sections.length > 1 && `${titleOf(row.section)} · `, patientsOf(row)),
    decided
      ? h("p.outcome", {}, `✓ ${decided}`)
      : h("div.line", {}, button(say.isNormal, () => callNormal(row)), button(say.addTo, add), button(say.newFinding, create)));
}

function learnedRow(list) {
  const textOf = (entry) => [entry].flat().join(" / ");
  const entries = state.taxonomy[list].filter((entry) => has(state.search, textOf(entry)));
  const remove = (entry) => () => edit((t) => withoutLearned(t, list, entry), say.removed(textOf(entry)));
  return (entries.length > 0 || !state.search) &&
    h("div.row.learned", { key: list, role: "group", "aria-label": say[list] }, h("strong", {}, say[list]),
      h("div.line", {}, entries.length ? entries.map((entry) => chip(textOf(entry), remove(entry))) : h("span.quiet", {}, say.none)));
}

// The dialogs. Each view gives a title and its content.

const closeDialog = () => set({ dialog: null });
const choice = (label, onclick, ...notes) => button([h("strong", {}, label), notes], onclick, ".choice");

function mergeDialog({ finding, search }) {
  const others = inSection(state.taxonomy, finding.section).filter((f) => f.id !== finding.id && isSought(f, search));
  // Two letters in a row are a word in Chinese, and a hint of one in English.
  const pairs = ({ name }) => [...name.toLowerCase().matchAll(/(?=(\S\S))/gu)].map((match) => match[1]);
  const own = new Set(pairs(finding));
  const likeness = (f) => pairs(f).filter((pair) => own.has(pair)).length / (own.size + pairs(f).length + 1);
  const ranked = others.sort((a, b) => likeness(b) - likeness(a) || b.count - a.count);
  const choose = (target) => unlessRefused(() => {
    const { taxonomy, spread } = merger(state.taxonomy, finding, target);
    const warnings = spread.slice(0, 1).map(([text, site]) => say.spreads(text, site));
    edit(() => taxonomy, [say.merged(finding.name, target.name), ...warnings].join(" "));
  });
  return [say.mergeTitle(finding.name),
    h("p.quiet", {}, say.mergeHelp),
    h("input", {
      type: "search", placeholder: say.search, "aria-label": say.search, value: search, spellcheck: false,
      oninput: ({ target }) => set({ dialog: { ...state.dialog, search: target.value } }),
      onkeydown: (event) => {
        if (event.key !== "Enter" || event.isComposing || !search || !ranked.length) return;
        event.preventDefault(); // or it would also press the button that gets the keyboard back
        choose(ranked[0]);
      },
    }),
    h("div.targets", {}, ranked.length
      ? ranked.map((f) => choice(f.name, () => choose(f), h("span.quiet", {}, f.variant && `${say.variant} · `, patientsOf(f))))
      : h("p.quiet", {}, say.noMatch)),
    button(say.cancel, closeDialog)];
}

function dropDialog({ finding }) {
  const { name, terms } = finding;
  const shared = sharer(state.taxonomy, finding);
  const wide = terms.find((term) => term.deviates || term.elsewhere.length);
  const warning = shared ? say.asNormalShared(shared.name) : wide && say.asNormalWide(wide.text);
  const asNormal = (t) => withNormal(without(t, finding), terms.map((term) => term.text));
  return [say.dropTitle(name),
    choice(say.asOther, () => edit((t) => without(t, finding), say.droppedOther(name)), h("span.quiet", {}, say.asOtherHelp)),
    choice(say.asNormal, () => edit(asNormal, say.droppedNormal(name)),
      h("span.quiet", {}, say.asNormalHelp), warning && h("span.warning", {}, warning)),
    warning && choice(say.asVariant, () => edit((t) => withVariant(t, finding, true)), h("span.quiet", {}, say.variantHelp)),
    button(say.cancel, closeDialog)];
}

const savedDialog = () => [say.savedTitle,
  h("p", {}, say.savedNext),
  h("code", {}, "foreread train ARCHIVE -o model --taxonomy taxonomy.yaml"),
  h("p", {}, say.savedAgain),
  h("code", {}, "foreread label ARCHIVE -o corrected --taxonomy taxonomy.yaml"),
  button(say.close, closeDialog)];

// The whole page.

function parts() {
  const { taxonomy, search } = state;
  const sought = (findings) => findings.filter((f) => isSought(f, search));
  const asked = taxonomy.findings.filter((f) => f.asked);
  const tally = (items, isDone) => `${items.filter(isDone).length}/${items.length}`;
  const section = (name, at) => {
    const findings = inSection(taxonomy, name);
    const rows = sought(nested(findings)).map(findingRow);
    return { id: `section-${at}`, title: titleOf(name), rows, tally: tally(findings, (f) => f.reviewed) };
  };
  return [
    asked.length > 0 && {
      id: "proposed", title: say.proposed, help: say.proposedHelp,
      rows: sought(asked).map(proposal), tally: tally(asked, (f) => !f.proposed_variant),
    },
    ...archive.sections.map(section),
    archive.unknown.length > 0 && {
      id: "unknown", title: say.unknown, help: say.unknownHelp, tally: tally(archive.unknown, outcome),
      rows: commonestFirst(archive.unknown).filter((row) => has(search, row.clause.join(""))).map(unknownRow),
    },
    {
      id: "learned", title: say.learned, help: say.learnedHelp,
      rows: ["normal_wording", "anatomy", "measurements"].map(learnedRow).filter(Boolean),
    },
  ].filter((part) => part && (part.rows.length || !search));
}

function topBar() {
  const { findings } = state.taxonomy;
  const done = findings.filter((f) => f.reviewed).length;
  return h("header", {},
    h("h1", {}, say.title),
    h("input", {
      id: "search", type: "search", placeholder: say.search, "aria-label": say.search, value: state.search, spellcheck: false,
      oninput: ({ target }) => {
        set({ search: target.value });
        scrollTo(0, 0);
      },
    }),
    h("label.progress", {}, h("progress", { max: findings.length || 1, value: String(done) }), say.progress(done, findings.length)),
    h("span.warning", {}, state.taxonomy !== state.saved && say.unsaved),
    button(say.undo, undo, "", { disabled: !state.earlier.length }),
    button(say.save, save, ".primary"));
}

function view() {
  const shown = parts();
  const [title, ...content] = state.dialog?.view(state.dialog) ?? [""];
  return [
    topBar(),
    h("nav", {},
      shown.map(({ id, title, tally }) => h("a", { key: id, href: `#${id}` }, title, h("span.count", {}, tally))),
      h("p.keys", {}, say.keys.map((key) => h("span", {}, key))),
      h("p.privacy", {}, say.privacy)),
    h("main", {},
      !state.search && h("p.intro", {}, say.intro),
      !shown.length && h("p.quiet", {}, say.noMatch),
      shown.map(({ id, title, help, rows }) =>
        h("section", { key: id, id }, h("h2", {}, title), help && h("p.quiet", {}, help),
          h("div.rows", {}, rows.length ? rows : h("p.row.quiet", {}, say.noFindings))))),
    h("p.note", { role: "status", "data-refused": Boolean(state.note?.refused) }, state.note?.text),
    h("dialog", { "aria-label": title, oncancel: closeDialog }, state.dialog && [h("h2", {}, title), content]),
  ];
}

// The rows from the one that last had the keyboard onwards, and then those before it.
let nearby = [];
root.addEventListener("focusin", ({ target }) => {
  if (target.closest("dialog")) return;
  const rows = [...root.querySelectorAll(".row")];
  const at = rows.indexOf(target.closest(".row"));
  nearby = at < 0 ? [] : [...rows.slice(at), ...rows.slice(0, at).reverse()];
});

const controlOf = (row) => row.isConnected && row.querySelector("input, button");

let drawing = false;
function draw() {
  // To move or remove a field makes it report its change, in the middle of a drawing.
  if (drawing) return queueMicrotask(draw);
  drawing = true;
  const focused = document.activeElement;
  const [row] = nearby;
  const top = row?.isConnected && row.getBoundingClientRect().top;
  patch(root, view());
  // A row that is added further up must not move the next button from under the pointer.
  if (top && row.isConnected) scrollBy(0, row.getBoundingClientRect().top - top);
  drawing = false;
  const dialog = root.querySelector("dialog");
  if (state.dialog && !dialog.open) dialog.showModal();
  if (!state.dialog && dialog.open) dialog.close();
  const lost = !document.activeElement.closest("#page > :not(dialog), dialog[open]");
  if (lost && focused !== document.body) nearby.map(controlOf).find(Boolean)?.focus({ preventScroll: true });
}

function step(by) {
  const dialog = root.querySelector("dialog[open]");
  const stops = dialog ? [...dialog.querySelectorAll("input, .choice")] : [...root.querySelectorAll(".row")].filter(controlOf);
  const next = stops[stops.findIndex((stop) => stop.contains(document.activeElement)) + by];
  if (!next) return;
  (controlOf(next) || next).focus({ preventScroll: true });
  next.scrollIntoView({ block: "nearest" });
}

document.addEventListener("keydown", (event) => {
  if (event.isComposing) return;
  const inText = event.target.matches("input:not([type=checkbox])");
  const shortcut = `${event.ctrlKey || event.metaKey ? "Ctrl+" : ""}${event.key}`;
  const action = {
    "Ctrl+s": save,
    "Ctrl+z": !state.dialog && !isTyping() && event.target.type !== "search" && undo,
    "/": !inText && !state.dialog && (() => document.getElementById("search").select()),
    ArrowDown: event.target !== document.body && (() => step(1)),
    ArrowUp: event.target !== document.body && (() => step(-1)),
  }[shortcut];
  if (!action) return;
  event.preventDefault();
  action();
});

addEventListener("beforeunload", (event) => {
  if (state.taxonomy !== state.saved || isTyping()) event.preventDefault();
});

document.title = `${say.title} · foreread`;
draw();
