# The figures are those of the toymaker in Howard, Dynamic Programming and Markov Processes (1960).
# An empty row means that the state does not offer the action.
title: Toy in or out of favour
discount: beta
parameters: {beta: {value: 0.9}}
matrices:
  states: [good, bad]
  P:
    plain: [[0.5, 0.5], [0.4, 0.6]]
    advertise: [[0.8, 0.2], []]
    research: [[], [0.7, 0.3]]
  R:
    plain: [[9, 3], [3, -7]]
    advertise: [[4, 4], []]
    research: [[], [1, -19]]
policies: {plain: plain}
