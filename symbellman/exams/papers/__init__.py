"""A variant's paper and its worked key."""
