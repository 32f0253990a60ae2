"""Read reports: their sections, what each clause asserts, and the labels that follow."""
