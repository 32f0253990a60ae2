"""Find an archive's reports, in whichever form it holds them."""
