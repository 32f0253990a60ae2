"""The parts of a report: its sections, and the lines that are no part of any."""
