# A careful move always arrives. A fast one pays more, but arrives only with probability p.
title: Careful or fast
discount: gamma
parameters:
  gamma: {value: 0.9}
  p: {value: 0.8, range: [0, 1]}
terminal: [goal]
transitions:
  s1:
    careful: {to: s2, reward: -2}
    fast: {to: {s2: p, s1: 1-p}, reward: -1}
  s2:
    careful: {to: goal, reward: 8}
    fast:
      - {to: goal, p: p, reward: 9}
      - {to: s2, p: 1-p, reward: -1}
policies:
  careful: {s1: careful, s2: careful}
  fast: {s1: fast, s2: fast}
