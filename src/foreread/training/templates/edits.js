// Each edit takes a taxonomy and gives a new one, or throws a Refusal. None changes its argument,
// so to undo is to go back to an earlier value. Findings refer to each other by id until saved.

class Refusal extends Error {}

const unique = (items) => [...new Set(items)];
const inSection = (taxonomy, section) => taxonomy.findings.filter((f) => f.section === section);

function mined() {
  const { findings, anatomy, normal_wording, measurements } = archive;
  const idOf = (section, name) => findings.findIndex((f) => f.section === section && f.name === name);
  // A phrase may state a finding through one of its terms, where another of them is not its own.
  const own = (finding) => (term) => {
    const section = inSection(archive, finding.section);
    return { ...term, seen: term.seen.filter((site) => readAs(section, term.key, site) === finding) };
  };
  return {
    anatomy, normal_wording, measurements,
    findings: findings.map((finding, id) => ({
      ...finding, id,
      terms: finding.terms.map(own(finding)),
      asked: finding.proposed_variant && !finding.variant,
      feature_of: finding.feature_of.map((name) => idOf(finding.section, name)),
    })),
  };
}

// The sites at which a term states its finding, where null is any. As `Labeller.__init__` has it.
function sitesOf(finding, term) {
  if (!term.site) return [finding.site];
  return term.deviates && !finding.site ? [term.site] : [finding.site, term.site];
}

// The finding that a term states where it is said of `site`. As `Labeller._finding` has it.
function readAs(findings, key, site) {
  const first = (fits) =>
    findings.find((f) => f.terms.some((t) => t.key === key && sitesOf(f, t).some((at) => fits(at, f))));
  return first((at) => at === site) ?? first((at, f) => !at || (!site && !f.needs_site));
}

// The first term that no longer states its finding at a site where the archive has it do so.
function misread(findings) {
  for (const owner of findings) {
    for (const term of owner.terms) {
      for (const site of term.seen) {
        const reader = readAs(findings, term.key, site);
        if (reader !== owner) return { owner, term, reader };
      }
    }
  }
}

// Of two findings that match, the earlier wins. So one that has come to match another's words is
// moved behind it. Gives null if no order will do.
function untangled(findings) {
  for (let moves = 0; moves <= findings.length; moves++) {
    const fault = misread(findings);
    if (!fault) return findings;
    if (!fault.reader) break;
    findings = findings.filter((f) => f !== fault.reader).flatMap((f) => (f === fault.owner ? [f, fault.reader] : f));
  }
  return null;
}

function checked(taxonomy, section) {
  const labels = new Set([archive.other]);
  for (const { name, qualifiers } of inSection(taxonomy, section)) {
    if (!name) throw new Refusal(say.emptyName);
    if (/[[\]]/.test(name)) throw new Refusal(say.brackets);
    for (const label of [name, ...qualifiers.map((qualifier) => `${name}, ${qualifier}`)]) {
      if (labels.has(label)) throw new Refusal(say.twice(label));
      labels.add(label);
    }
  }
  return taxonomy;
}

const changed = (taxonomy, { id }, values) => ({
  ...taxonomy,
  findings: taxonomy.findings.map((f) => (f.id === id ? { ...f, ...values } : f)),
});

const tidied = (name) => name.replace(/[\s\p{Cc}\p{Cs}]+/gu, " ").trim();

const renamed = (taxonomy, finding, name) =>
  checked(changed(taxonomy, finding, { name }), finding.section);

const withVariant = (taxonomy, finding, variant) =>
  changed(taxonomy, finding, { variant, proposed_variant: false });

const withoutTerm = (taxonomy, finding, term) =>
  changed(taxonomy, finding, { terms: finding.terms.filter((t) => t !== term) });

// What described the finding describes its `heir` instead, if it has one.
function without(taxonomy, { id }, heir) {
  const follow = (parent) => (parent !== id ? [parent] : heir ? [heir.id] : []);
  const left = taxonomy.findings.filter((f) => f.id !== id);
  return { ...taxonomy, findings: left.map((f) => ({ ...f, feature_of: unique(f.feature_of.flatMap(follow)) })) };
}

const withNormal = (taxonomy, texts) =>
  ({ ...taxonomy, normal_wording: unique([...taxonomy.normal_wording, ...texts]) });

// Normal wording gives way to any finding of the section that has the same term.
const sharer = (taxonomy, { id, section, terms }) =>
  inSection(taxonomy, section).find((f) => f.id !== id && f.terms.some((a) => terms.some((b) => a.key === b.key)));

// A term for a finding at `site`. For each other site that it had, it now names that site itself.
function resited(term, site) {
  const others = term.placed.filter((placed) => placed.site !== site && placed.site !== term.site);
  const seenAt = (at) => term.seen.filter((seen) => seen === at || !seen);
  const named = others.map((placed) => ({ ...term, ...placed, placed: [placed], seen: seenAt(placed.site) }));
  const rest = {
    ...term,
    placed: term.placed.filter((placed) => !others.includes(placed)),
    seen: term.seen.filter((seen) => !others.some((placed) => placed.site === seen)),
  };
  const needed = !others.length || term.site || rest.placed.length || rest.seen.some(Boolean);
  return needed ? [rest, ...named] : named;
}

function distinct(terms) {
  const byText = new Map();
  for (const term of terms) {
    const twin = byText.get(term.text);
    const both = (key) => unique([...twin[key], ...term[key]]);
    byText.set(term.text, twin ? { ...twin, seen: both("seen"), placed: both("placed"), examples: both("examples") } : term);
  }
  return [...byText.values()];
}

function joined(source, target, site) {
  const pair = [target, source];
  const qualifiers = unique(pair.flatMap((f) => f.qualifiers));
  const sum = (qualifier) => (target.counts[qualifier] ?? 0) + (source.counts[qualifier] ?? 0);
  return {
    site, qualifiers,
    needs_site: Boolean(site) && pair.every((f) => f.site && f.needs_site),
    terms: distinct(pair.flatMap((f) => (f.site === site ? f.terms : f.terms.flatMap((t) => resited(t, site))))),
    // If either stood by itself, so do the two together.
    feature_of: pair.every((f) => f.feature_of.length) ? unique(pair.flatMap((f) => f.feature_of)) : [],
    // A patient may have both, so the page shows the most that there can be, and saves the least.
    count: target.count + source.count,
    counts: Object.fromEntries(qualifiers.map((qualifier) => [qualifier, sum(qualifier)])),
    summed: true,
    patients: Math.max(target.patients, source.patients),
  };
}

// The merge with one site for its result, if that loses no mention. Every term of a finding also
// matches at the finding's own site, so `spread` lists where a term would match for the first time.
function mergedAt(taxonomy, source, target, site) {
  const { section } = target;
  const values = joined(source, target, site);
  const next = without(changed(taxonomy, target, values), source, target);
  const [before, after] = [inSection(taxonomy, section), untangled(inSection(next, section))];
  if (!after) return null;
  const isNew = (key, at) => readAs(after, key, at)?.id === target.id && !readAs([source, ...before], key, at);
  const terms = [...target.terms, ...source.terms];
  const spread = terms.flatMap(({ text, key, elsewhere }) => elsewhere.filter((at) => isNew(key, at)).map((at) => [text, at]));
  const findings = next.findings.map((f) => (f.section === section ? after.shift() : f));
  return { taxonomy: checked({ ...next, findings }, section), spread };
}

// The merge that spreads least. Two findings that each have a site get none only as a last resort.
function merger(taxonomy, source, target) {
  const sites = target.site && !source.site ? [null, target.site] : unique([target.site, source.site]);
  const possible = sites.map((site) => mergedAt(taxonomy, source, target, site)).filter(Boolean);
  const best = possible.sort((a, b) => a.spread.length - b.spread.length)[0] ?? mergedAt(taxonomy, source, target, null);
  if (!best) throw new Refusal(say.inseparable(source.terms[0].text));
  return best;
}

// A finding for wording that was not understood. Its id is that of no other, past or present.
let nextId = archive.findings.length;
function findingFor(taxonomy, { section, term: written, count }) {
  const others = inSection(taxonomy, section);
  const seen = written.seen.filter((at) => !readAs(others, written.key, at));
  const term = { ...written, seen, placed: written.placed.filter((placed) => seen.includes(placed.site)) };
  const site = seen.find(Boolean) ?? null;
  const taken = others.some((f) => f.name === term.text);
  return {
    id: nextId++, section, site, count,
    name: taken && site ? `${term.text} (${site})` : term.text,
    needs_site: Boolean(site) && !seen.includes(null),
    terms: resited(term, site),
    feature_of: [], qualifiers: [], counts: {}, patients: count,
  };
}

const withFinding = (taxonomy, finding) =>
  checked({ ...taxonomy, findings: [...taxonomy.findings, finding] }, finding.section);

function withoutLearned(taxonomy, list, entry) {
  const user = list === "anatomy" && taxonomy.findings.find((f) => f.site === entry[0]);
  if (user) throw new Refusal(say.siteInUse(entry[0], user.name));
  return { ...taxonomy, [list]: taxonomy[list].filter((other) => other !== entry) };
}
