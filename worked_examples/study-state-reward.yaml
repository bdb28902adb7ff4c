# A reward process: there are no actions, and the reward belongs to the state that is left.
title: Studying with breaks, rewarded by state
discount: gamma
parameters:
  gamma: {value: 0.9}
aliases: {Study: x, Break: y}
state_rewards: {Study: 2, Break: -1}
transitions:
  Study: {to: {Study: 0.7, Break: 0.3}}
  Break: {to: Study}
