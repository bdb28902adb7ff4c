"""A transition table from a spreadsheet."""
