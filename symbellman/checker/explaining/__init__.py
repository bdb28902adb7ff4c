"""For a wrong link: the mistakes that it is consistent with, and its correction."""
