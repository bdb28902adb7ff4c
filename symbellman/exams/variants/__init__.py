"""Drawing fair numbers for each paper, reproducibly from the seed."""
