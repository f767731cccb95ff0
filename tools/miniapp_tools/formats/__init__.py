"""Other codes' files. A reader gives what the file says, or refuses it by name."""
