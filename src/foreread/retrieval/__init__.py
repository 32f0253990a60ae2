"""Find the archive cases that look like a section, and judge them (the method of ORM-RAG)."""
