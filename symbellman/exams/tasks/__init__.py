"""What the kinds of part are built from. A task is one part with one draw of the numbers."""
