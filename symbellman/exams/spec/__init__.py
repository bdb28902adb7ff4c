"""An exam as its author described it, before any number is drawn."""
