# A student who keeps studying earns 2. A break earns nothing, and coming back from it costs 1.
title: Studying with breaks
discount: gamma
parameters:
  gamma: {value: 0.9}
aliases: {Study: x, Break: y}
transitions:
  Study:
    continue: {to: Study, reward: 2}
    rest: {to: Break, reward: 0}
  Break:
    resume: {to: Study, reward: -1}
policies:
  given:
    Study: {continue: 0.7, rest: 0.3}
    Break: resume
