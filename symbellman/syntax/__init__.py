"""Written mathematics: the tree, the grammar and the printers."""
