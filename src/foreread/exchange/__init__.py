"""Reports as DICOM SR, FHIR, PDF and HTML, and the ways to and from a PACS."""
