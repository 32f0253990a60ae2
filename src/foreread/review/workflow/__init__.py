"""What happens to a study: intake, drafting, editing, signing and delivery."""
