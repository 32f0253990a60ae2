"""ORM-RAG: a corpus for each organ, and confidence in what it returns."""
