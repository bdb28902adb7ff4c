# The discount, the probabilities and the rewards are all read off the equations.
title: Two Bellman equations
equations:
  - x = 2 + 0.9(0.7x + 0.3y)
  - y = -1 + 0.9x
