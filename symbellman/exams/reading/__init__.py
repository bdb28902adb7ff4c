"""The exam file, into the records of `spec`."""
