// One section of the report: a text box over a copy of its text that carries the highlights.

import { badge, button, fill, h, percent, refill } from "./dom.js";

const BLANK = /\[[^\]]*\]/g;

export class SectionEditor {
  // `on` has changed(), selected(editor) and confirm(editor).
  constructor(section, language, user, on) {
    Object.assign(this, { section, user, on, saved: section.text, revision: section.revision });
    this.box = h("textarea", { value: section.text, lang: language, spellcheck: false, "aria-label": section.name || "Report" });
    this.marks = h("div.marks", { lang: language, "aria-hidden": true });
    this.head = h("div.head");
    this.notes = h("div.notes");
    this.element = h("article.section", {}, this.head, h("div.text", {}, this.marks, this.box), this.notes);
    this.box.oninput = () => {
      this.highlight();
      on.changed();
    };
    this.box.onfocus = this.box.onkeyup = () => on.selected(this);
    this.box.onclick = () => {
      const at = this.box.selectionStart;
      const blank = at === this.box.selectionEnd && this.blanks().find(([start, end]) => start < at && at < end);
      if (blank) this.box.setSelectionRange(...blank);
      on.selected(this);
    };
  }

  get dirty() {
    return this.box.value !== this.saved;
  }

  // Someone else's change reached the service while this box held other text.
  get conflict() {
    return this.dirty && this.revision !== this.section.revision;
  }

  update(section, editable) {
    const theirs = section.revision !== this.revision && section.changed_by !== this.user;
    if (!this.dirty || this.box.value === section.text) this.accept(section);
    if (theirs) this.changedBy = section.changed_by === "(model)" ? "the model" : section.changed_by;
    this.section = section;
    this.box.readOnly = !editable;
    const open = section.unconfirmed || (section.state === "not_assessed" && section.blanks.length > 0);
    const asDrafted = section.sentences.every((sentence) => sentence.origin === "drafted");
    this.element.classList.toggle("open", editable && open);
    refill(this.head, h("h2", {}, section.heading || section.name || "Report"),
      section.state === "uncertain" && !open ? badge("normal", "checked")
        : !asDrafted && section.state !== "uncertain" && section.sentences.length && !open ? badge("edited") : badge(section.state),
      section.state !== "uncertain" && section.images.length > 0 && h("small", { title: "The model’s confidence" }, percent(section.confidence)),
      editable && open && button("Confirm", () => this.on.confirm(this), ".confirm", { "data-key": "confirm" }));
    refill(this.notes,
      editable && section.unconfirmed && section.doubts.map((doubt) => h("p.doubt", {}, doubt)),
      this.conflict ? this.choice() : this.changedBy && h("p.changed", {}, `Changed by ${this.changedBy} while you had it open.`));
    this.highlight();
  }

  accept(section) {
    if (this.box.value !== section.text) this.box.value = section.text;
    Object.assign(this, { saved: section.text, revision: section.revision });
  }

  choice() {
    const settle = (mine) => () => {
      const text = this.box.value;
      this.accept(this.section);
      if (mine) this.box.value = text;
      this.changedBy = "";
      this.update(this.section, true);
      this.on.changed();
    };
    return h("div.conflict", { role: "alert" },
      h("p", {}, `Yours is not saved: ${this.changedBy || "another window"} changed this section to`),
      h("blockquote", {}, this.section.text),
      h("div.buttons", {}, button("Keep mine", settle(true), "", { "data-key": "mine" }),
        button("Use theirs", settle(false), "", { "data-key": "theirs" })));
  }

  blanks() {
    return [...this.box.value.matchAll(BLANK)].map((found) => [found.index, found.index + found[0].length]);
  }

  // The saved sentence that the caret is in, with where it stands.
  sentence() {
    let [from, last] = [0, null];
    for (const sentence of this.section.sentences) {
      const start = this.box.value.indexOf(sentence.text, from);
      if (start > this.box.selectionStart) break;
      if (start >= 0) last = { ...sentence, start, end: (from = start + sentence.text.length) };
    }
    return last && this.box.selectionStart <= last.end + 1 ? last : null;
  }

  highlight() {
    const text = this.box.value;
    const marked = (part) => part.split(/(\[[^\]]*\])/).map((piece, n) => (n % 2 ? h("mark", {}, piece) : piece));
    const { start, end } = (this.active && this.sentence()) || { start: 0, end: 0 };
    fill(this.marks, marked(text.slice(0, start)), h("span.chosen", {}, marked(text.slice(start, end))), marked(text.slice(end)), "\n");
  }

  // The blanks that a number can go in, unlike [side] or [smooth/irregular].
  numberBlanks() {
    return this.blanks().filter((range) => /^\[(measurement|blank)\]$/.test(this.box.value.slice(...range)));
  }

  // Over selected words, or else into the selected or next blank for a number, or else where the caret is.
  insert(value) {
    const { selectionStart, selectionEnd } = this.box;
    const onBlank = this.blanks().some(([start, end]) => start === selectionStart && end === selectionEnd);
    const blanks = this.numberBlanks();
    const next = (onBlank || selectionStart === selectionEnd) && (blanks.find(([, end]) => end >= selectionEnd) ?? blanks[0]);
    this.box.setRangeText(value, ...(next || [onBlank ? selectionEnd : selectionStart, selectionEnd]), "end");
    this.box.focus();
    this.box.oninput();
  }
}
