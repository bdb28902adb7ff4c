"""A transition table from a spreadsheet."""

from symbellman.readers.table.form import from_table, table_form

__all__ = ["from_table", "table_form"]
