"""Going through a whole text, in which each line is read in the light of those before it."""
