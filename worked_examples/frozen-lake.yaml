# The model is Gymnasium's FrozenLake: a move goes ahead or to either side, each a third of the time.
title: Slippery lake
discount: gamma
parameters: {gamma: {value: 0.99}}
grid:
  map: |
    S...
    .H.H
    ...H
    H..G
  actions: [left, down, right, up]
  slip: 2/3
  cells: {H: terminal, G: {terminal: true, reward: 1}}
