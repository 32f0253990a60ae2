# Correct this file and pass it to `foreread train --taxonomy`.
#   name        what drafts call the finding
#   terms       wordings that state it; to merge two findings, move one's terms to the other
#   site        the organ that it must be said of, or null for any
#   needs_site  false if the terms also mean this finding where no organ is named
#   feature_of  the findings that it may describe; none for a disease in its own right
#   variant     true for a normal variant: stated on evidence, but the section stays normal
#   qualifiers  sides, places, grades and counts that get labels of their own
# Wording under normal_wording is no finding. Whatever is listed nowhere is an "other finding".
format: 1
language: en
findings:
- name: lateral ventricle dilated
  section: Head
  site: lateral ventricle
  needs_site: false
  feature_of: []
  variant: false
  terms: [dilated]
  qualifiers: []
  patients: 7
- name: pericardial effusion
  section: Heart
  site: heart
  needs_site: false
  feature_of: []
  variant: false
  terms: [pericardial effusion]
  qualifiers: []
  patients: 8
- name: bowing
  section: Limbs
  site: limbs
  needs_site: false
  feature_of: []
  variant: false
  terms: [bowing]
  qualifiers: []
  patients: 7
normal_wording: []
