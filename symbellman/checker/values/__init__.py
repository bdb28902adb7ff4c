"""What a quantity or a typed expression is really worth."""
