# A robot crosses a wet floor from S to G, and must not fall down the stairs at X.
title: Delivery robot on a slippery ward
discount: gamma
parameters:
  gamma: {value: 0.95}
  slip: {value: 0.2, range: [0, 1]}
grid:
  map: |
    S......
    .#####.
    .#...X.
    .#.#.#.
    ...#..G
  naming: row-column-1
  actions: [up, right, down, left]
  slip: slip
  step_reward: -0.1
  cells: {G: {terminal: true, reward: 10}, X: {terminal: true, reward: -10}}
