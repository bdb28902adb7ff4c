# The model is Example 3.5 of Sutton and Barto, Reinforcement Learning: An Introduction (2018).
title: Five by five grid with two teleports
discount: gamma
parameters: {gamma: {value: 0.9}}
grid:
  map: |
    .A.B.
    .....
    .....
    .....
    .....
  bump_reward: -1
  cells:
    A: {teleport: r4c1, reward: 10}
    B: {teleport: r2c3, reward: 5}
policies:
  loop_through_A: [">^<<<", ">^<<<", ">^<<<", ">^<<<", ">^<<<"]
