"""Episodes, and the backups that learn from them."""
