"""What an archive's reports say of a normal section, and of each finding."""
