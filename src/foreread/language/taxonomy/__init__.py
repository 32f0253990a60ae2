"""An archive's findings, and how they are mined from its reports."""
