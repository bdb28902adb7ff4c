"""Typed text into chains of trees. It knows the model's names, and none of its values.

`markup` makes rows, `lexer` lexemes, `passages` statements and prose, and `readings` trees.
"""
