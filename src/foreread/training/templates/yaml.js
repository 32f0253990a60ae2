// Write a taxonomy as `Taxonomy.save` does: one key a line, and none that has its usual value.

const BARE = /^\p{L}(?:[\p{L}\p{N} -]*[\p{L}\p{N}])?$/u;
const RESERVED = /^(?:y|n|yes|no|on|off|true|false|null)$/i;
// JSON leaves these as they are, but YAML refuses them or takes them for line breaks.
const UNPRINTABLE = /[\u007f-\u009f\u2028\u2029\ufeff\ufffe\uffff]/g;

function flow(value) {
  if (Array.isArray(value)) return `[${value.map(flow).join(", ")}]`;
  if (typeof value !== "string" || (BARE.test(value) && !RESERVED.test(value))) return String(value);
  return JSON.stringify(value).replace(UNPRINTABLE, (c) => `\\u${c.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

function asYaml(taxonomy) {
  const names = new Map(taxonomy.findings.map((finding) => [finding.id, finding.name]));
  const entry = (finding) => {
    const values = {
      ...finding,
      terms: finding.terms.map((term) => term.text),
      feature_of: finding.feature_of.map((id) => names.get(id)),
    };
    const unusual = archive.fields.filter((key) => values[key] && values[key].length !== 0);
    return unusual.map((key) => `${key}: ${flow(values[key])}`).join("\n  ");
  };
  const list = (key, write) => (taxonomy[key].length ? [`${key}:`, ...taxonomy[key].map((item) => `- ${write(item)}`)] : []);
  return [
    ...archive.header,
    `format: ${archive.format}`,
    `language: ${flow(archive.language)}`,
    ...list("findings", entry),
    ...list("anatomy", flow),
    ...list("normal_wording", flow),
    ...list("measurements", flow),
    "",
  ].join("\n");
}
