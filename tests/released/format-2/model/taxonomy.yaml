# Correct this file and pass it to `foreread train --taxonomy`.
#   name        what drafts call the finding
#   terms       wordings that state it; to merge two findings, move one's terms to the other
#   site        the organ that it must be said of, or null for any
#   needs_site  false if the terms also mean this finding where no organ is named
#   feature_of  the findings that it may describe; none for a disease in its own right
#   variant     true for a normal variant: stated on evidence, but the section stays normal
#   proposed_variant  true if it may be one: it counts as abnormal until you set variant
#   history     true for an operation or anything else that is known and not seen
#   slot        findings with the same slot are rivals: one lesion or fetus has only one of them
#   qualifiers  sides, places, grades and counts that get labels of their own
# anatomy lists more sites, each with its wordings. normal_wording and measurements are no findings.
# Whatever is listed nowhere is an "other finding". A key that is left out is false or empty.
format: 2
language: en
findings:
- name: ventriculomegaly
  section: Head
  terms: [lateral ventricle dilated, ventriculomegaly]
  patients: 7
- name: pericardial effusion
  section: Heart
  site: heart
  terms: [pericardial effusion]
  patients: 8
- name: bowing
  section: Limbs
  site: limbs
  terms: [bowing]
  patients: 7
