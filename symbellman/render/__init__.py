"""Steps into documents and figures."""
