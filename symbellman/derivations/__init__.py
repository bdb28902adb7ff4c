"""Mathematics into steps: a module for each kind of derivation."""
