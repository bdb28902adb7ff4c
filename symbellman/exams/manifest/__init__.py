"""All that marking needs, saved with the papers."""
