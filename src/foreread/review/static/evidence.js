// Why the selected sentence is there, and the findings that can be switched.

import { call, query } from "./api.js";
import { button, h, meter, percent, refill } from "./dom.js";

const SHOWN_UNSTATED = 6;

export class EvidencePanel {
  texts = new Map();
  element = h("aside.evidence", { "aria-label": "Evidence" });

  // `on` has toggle(section, finding, stated) and measure(value).
  constructor(on) {
    this.on = on;
  }

  show(study, section, sentence, editable) {
    const drawn = JSON.stringify([section?.findings, section?.neighbours, sentence?.text, study.measurements, editable]);
    if (drawn === this.drawn) return;
    this.drawn = drawn;
    // The impression has no images: its evidence is that of the section with its finding.
    const owner = section && owningSection(study, section, sentence);
    refill(this.element,
      study.measurements.length > 0 && [h("h3", {}, "From the scanner"), h("div.measurements", {},
        study.measurements.map((m, n) => button([h("span", {}, m.name, h("small", {}, m.context)), h("b", {}, m.value)],
          () => this.on.measure(m.value), ".measurement", { disabled: !editable, "data-key": `m${n}` })))],
      section ? this.why(owner, sentence) : h("p.quiet", {}, "Select a sentence to see why it is there."),
      owner?.images.length > 0 && [this.findings(owner, editable), this.cases(owner, sentence, study.language)]);
  }

  why(section, sentence) {
    if (!sentence) return null;
    const own = section.findings.filter((finding) => sentence.findings.includes(finding.name));
    const plain = section.state === "not_assessed" ? "No image showed this organ."
      : sentence.origin === "typed" ? "Typed by hand."
        : sentence.text.startsWith("[describe: ") ? "This may be abnormal, and the model cannot say how. Describe it, or switch a finding on."
          : "The archive’s usual wording. It states no finding.";
    return [h("h3", {}, "This sentence"), h("blockquote", {}, sentence.text),
      own.map((finding) => h("p.chance", {}, h("span", {}, finding.name), meter(finding.probability), h("b", {}, percent(finding.probability)))),
      !own.length && h("p.quiet", {}, plain),
      own.length > 0 && sentence.origin === "edited" && h("p.quiet", {}, "Edited since it was drafted.")];
  }

  findings(section, editable) {
    const line = (finding) => h("label.chance", {},
      h("input", {
        type: "checkbox", role: "switch", checked: finding.stated, disabled: !editable, "aria-label": finding.name,
        "data-key": finding.name, onchange: (event) => this.on.toggle(section.name, finding.name, event.target.checked),
      }),
      h("span", {}, finding.name), meter(finding.probability), h("b", {}, percent(finding.probability)));
    const ranked = section.findings.toSorted((a, b) => b.probability - a.probability);
    const first = ranked.filter((finding, n) => finding.stated || n < SHOWN_UNSTATED);
    const rest = ranked.filter((finding) => !first.includes(finding));
    return [h("h3", {}, section.name ? `Findings: ${section.name}` : "Findings"), first.map(line),
      rest.length > 0 && h("details", {}, h("summary", {}, `${rest.length} more`), rest.map(line))];
  }

  cases(section, sentence, lang) {
    const similar = section.neighbours.slice(0, 3).map((n) => [n.case, `Similarity ${n.similarity.toFixed(2)}`]);
    const sources = (sentence?.sources ?? []).slice(0, 1).map((key) => [key, "Worded after this case"]);
    const asked = query({ section: section.name });
    return [h("h3", {}, "Archive cases"), [...similar, ...sources].map(([key, note]) => {
      const text = h("p", { lang });
      if (!this.texts.has(key + asked)) this.texts.set(key + asked, call("GET", `/cases/${key}${asked}`));
      this.texts.get(key + asked).then((found) => (text.textContent = found.text), () => figure.remove());
      const figure = h("figure", {}, h("img", { src: `api/cases/${key}/thumbnail${asked}`, alt: "An archive case" }),
        h("figcaption", {}, h("small", {}, note), text));
      return figure;
    })];
  }
}

export const owningSection = (study, section, sentence) =>
  (!section.images.length && study.sections.find((other) => other.images.length
    && other.findings.some((finding) => finding.stated && sentence?.findings.includes(finding.name)))) || section;
