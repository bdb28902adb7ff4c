# The model is Example 3.3 of Sutton and Barto, Reinforcement Learning: An Introduction (2018).
# Searching may drain the battery, and a robot that runs flat has to be rescued, at a cost of 3.
title: The recycling robot
discount: gamma
parameters:
  gamma: {value: 0.9}
  alpha: {value: 0.8}
  beta: {value: 0.5}
  r_search: {value: 10}
  r_wait: {value: 3}
transitions:
  high:
    search: {to: {high: alpha, low: 1-alpha}, reward: r_search}
    wait: {to: high, reward: r_wait}
  low:
    search:
      - {to: low, p: beta, reward: r_search}
      - {to: high, p: 1-beta, reward: -3}
    wait: {to: low, reward: r_wait}
    recharge: {to: high}
policies:
  recharge: {high: search, low: recharge}
  search: {high: search, low: search}
