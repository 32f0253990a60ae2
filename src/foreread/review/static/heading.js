// The line above a study: whose it is, and what can be done with it as a whole.

import { call } from "./api.js";
import { button, dialog, field, h, table, when } from "./dom.js";
import { chooser } from "./dropping.js";
import { statusOf } from "./worklist.js";

const FORMATS = { pdf: "PDF", html: "HTML", "dicom-sr": "DICOM SR", fhir: "FHIR" };
const SENSITIVITIES = [null, 0.9, 0.95, 0.99];
const ABOUT_SENSITIVITY = "The share of the archive’s abnormal sections that are not called normal. "
  + "A higher one marks more sections as uncertain. It never adds or removes a finding.";

// `act(method, path, body)` changes the study.
export function heading(study, me, act, addImages) {
  const mayEdit = me.role !== "viewer";
  const unsigned = study.status !== "signed";
  const facts = [study.patient_id, study.birth_date && `born ${study.birth_date}`, study.description, study.name, study.date];
  const namePatient = () => dialog("Whose study is this?", [
    field("Patient’s name", "patient_name", { value: study.patient_name, required: false }),
    field("Patient ID", "patient_id", { value: study.patient_id }),
    field("Study date", "study_date", { type: "date", value: study.date, required: false }),
  ], "Save", (values) => act("PUT", "/patient", (now) => ({ ...values, study_date: values.study_date || null, version: now.version })));
  const history = async () => dialog("History", h("div.scroll", {}, table(["When", "Who", "What", ""],
    (await call("GET", `/studies/${study.id}/audit`)).map((entry) => [when(entry.time), entry.user, entry.action, entry.detail]))));
  const shares = [...new Set([...SENSITIVITIES, study.sensitivity])]; // the API may have set any other
  const dismissed = study.status === "dismissed";
  return [
    h("div.who", {}, h("h1", {}, study.patient_name || "Unnamed patient"), h("p.quiet", {}, facts.filter(Boolean).join(" · "))),
    statusOf(study),
    h("span.gap"),
    mayEdit && unsigned && [
      study.sections.length > 0 && h("select", {
        "aria-label": "Sensitivity", "data-key": "sensitivity", title: ABOUT_SENSITIVITY,
        onchange: (event) => act("PUT", "/sensitivity", () => ({ sensitivity: shares[event.target.selectedIndex] })),
      }, shares.map((share) => h("option", { selected: share === study.sensitivity },
        share === null ? "Usual sensitivity" : `Flag ${+(100 * share).toFixed(1)}% of abnormal`))),
      !study.has_headers && button("Patient", namePatient),
      chooser("Add images", addImages),
    ],
    mayEdit && (unsigned || study.late_images) && button(unsigned ? (dismissed ? "Restore" : "Dismiss") : "Late images seen",
      () => act("PUT", "/dismissal", () => ({ dismissed: !dismissed })), "", { "data-key": "dismiss" }),
    button("History", history, "", { "data-key": "history" }),
    study.sections.length > 0 && h("details.menu", {}, h("summary", {}, "Download"), h("div", {},
      Object.entries(FORMATS).map(([format, label]) => h("a", { href: `api/studies/${study.id}/report?format=${format}`, download: "" }, label)))),
  ];
}
