"""A clinician's few words about a study, read as findings."""
