# The model is Example 4.1 of Sutton and Barto, Reinforcement Learning: An Introduction (2018).
title: Four by four grid with two exits
discount: 1
grid:
  map: |
    T...
    ....
    ....
    ...T
  step_reward: -1
  cells: {T: terminal}
