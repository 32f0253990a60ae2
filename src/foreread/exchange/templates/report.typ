// The report arrives as JSON strings, which are shown as they are and never read as markup.
#let report = json(bytes(sys.inputs.report))
#set document(title: report.title)
#set text(
  font: ("Noto Sans", "Libertinus Serif", "Noto Sans CJK SC"), size: 10.5pt, lang: report.language,
)
#set page(
  paper: "a4",
  footer: context text(8pt, fill: luma(90))[
    #report.title · #report.particulars.slice(0, calc.min(2, report.particulars.len())).map(pair => pair.at(1)).join(" · ")
    #h(1fr) #counter(page).display("1 / 1", both: true)
  ],
)
#show heading.where(level: 2): set text(size: 11pt)

#heading(level: 1, report.title)
#line(length: 100%, stroke: 0.4pt)
#grid(
  columns: (auto, 1fr), column-gutter: 1.2em, row-gutter: 0.6em,
  ..report.particulars.map(((label, value)) => (text(fill: luma(90), label), value)).flatten(),
)
#line(length: 100%, stroke: 0.4pt)
#for warning in report.warnings { par(text(fill: rgb("#9a4a00"), "Warning: " + warning)) }
#for (title, body) in report.passages {
  if title != "" { heading(level: 2, title) }
  par(body)
}
#v(1.5em)
#text(fill: luma(90), report.closing)
