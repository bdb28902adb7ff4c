# Many draws are rejected here, for each of the reasons, so a change to any of them moves the papers.
questions:
  - model: &machine
      discount: gamma
      transitions:
        good:
          run: {to: {good: 1-w, worn: w}, reward: a}
        worn:
          run: {to: worn, reward: b}
          repair: {to: good, reward: -c}
      policies: {lazy: run}
    draw: {gamma: [0.5, 0.8, 1], w: [0, 0.25, 0.5], a: 0..9, b: 0..3, c: 0..2}
    where: a ≥ b
    require: {distinct: part}
    parts:
      - {ask: values, policy: lazy, require: {denominator: 7}, marks: 1}
      - {ask: improve, policy: lazy, marks: 1}
      - {ask: closed-form, policy: lazy, state: good, choices: 4, marks: 1}
  - model: *machine
    draw: {gamma: discount, w: probability, a: reward, b: 0..2, c: 0..2}
    parts:
      - {ask: sweeps, sweeps: 2, require: {decimals: 2}, marks: 1}
      - {ask: equations, state: worn, choices: 6, marks: 1}
      - {ask: find-error, policy: uniform, marks: 1}
      - {ask: learn, method: sarsa, alpha: 0.5, episodes: 1, state: good, choices: 3, marks: 1}
  - model: *machine
    draw: {gamma: 0.9, w: 0.5, a: [8, 9], b: 1, c: 2}
    require: {distinct: no}
    parts: [{ask: threshold, choices: 5, marks: 1}]
