"""Makes inputs, from the user's files or from nothing."""
