import { call } from "./api.js";
import { fill, h, meter, percent, table } from "./dom.js";

export async function statisticsPage({ main, signal }) {
  const figures = await call("GET", "/statistics");
  if (signal.aborted) return;
  const share = (value) => h("span.working", {}, meter(value), percent(value));
  const card = (title, rows) => h("section.card", {}, table([title, "Sections", "Signed as drafted", "Words changed"],
    rows.map((row) => [row.name, row.sections, share(row.untouched), share(row.changed)])));
  fill(main, h("section.sheet", {},
    h("h1", {}, "How much drafts are edited"),
    h("p.quiet", {}, `Signed reports: ${figures.reports}. Filling a blank is not an edit.`),
    figures.reports > 0 && [card("Week", figures.by_week), card("Section", figures.by_section), card("Model", figures.by_model)],
    figures.switched.length > 0 && h("section.card", {}, table(["Finding", "Switched on", "Switched off"],
      figures.switched.map((row) => [row.finding, row.on, row.off])))));
}
