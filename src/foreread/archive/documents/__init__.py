"""The text of RTF, Word, PDF, HTML and plain documents."""
