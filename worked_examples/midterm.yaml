# symbellman exam midterm.yaml --variants 30 --seed 7 -o midterm --format pdf
title: "Midterm: Markov decision processes"
instructions: Answer all three questions, and show your working. You may use a calculator.
places: 2
questions:
  - title: The courier
    story: |
      A courier has two legs to ride, from {s1} to {s2} and from there to the {goal}. Riding
      carefully always completes a leg. Riding fast completes it {p%} of the time, and otherwise
      leaves the courier where they were.
    model:
      discount: gamma
      terminal: [goal]
      transitions:
        s1:
          careful: {to: s2, reward: -c}
          fast: {to: {s2: p, s1: 1-p}, reward: -1}
        s2:
          careful: {to: goal, reward: fee}
          fast:
            - {to: goal, p: p, reward: fee + tip}
            - {to: s2, p: 1-p, reward: -1}
      policies:
        careful: {s1: careful, s2: careful}
        fast: {s1: fast, s2: fast}
    draw:
      gamma: [0.5, 0.8, 0.9]
      p: {from: 0.5, to: 0.8, step: 0.1}
      c: 2..4
      fee: 6..20
      tip: 1..4
    parts:
      - {ask: equations, policy: fast, marks: 2}
      - {ask: values, policy: fast, marks: 4}
      - {ask: q, policy: fast, state: s1, action: careful, choices: 4, marks: 1}
      - {ask: improve, policy: fast, marks: 3}

  - title: The machine
    story: |
      A {good} machine earns {a} a day and a {worn} one earns {b}. Each day of running wears a good
      machine with probability {w}. A repair takes a day and costs {c}.
    model:
      discount: gamma
      transitions:
        good:
          run: {to: {good: 1-w, worn: w}, reward: a}
        worn:
          run: {to: worn, reward: b}
          repair: {to: good, reward: -c}
    draw:
      gamma: [0.5, 0.8, 0.9]
      w: [0.1, 0.2, 0.4, 0.5]
      a: 8..20
      b: 1..4
      c: 1..6
    where: [a > 2b]
    parts:
      - {ask: sweeps, sweeps: 2, marks: 4, require: {decimals: 2}}
      - {ask: sweeps-enough, tolerance: 0.1, marks: 2}
      - {ask: threshold, over: gamma, marks: 4}

  - title: Learning from episodes
    story: An agent knows nothing of its world but the steps that it has taken.
    model:
      discount: gamma
      terminal: [end]
      episodes:
        - [[A, go, x, B], [B, go, y, end]]
        - [[A, go, x, B], [B, go, -1, A], [A, go, z, end]]
    draw: {gamma: [0.4, 0.8], x: 1..8, y: 2..16, z: 1..9}
    parts:
      - {ask: learn, method: td0, alpha: 0.5, marks: 3, require: {decimals: 2}}
      - ask: text
        text: Would first-visit Monte Carlo change its estimates during an episode? Explain briefly.
        answer: No. It needs the whole return, which is known only when the episode ends.
        marks: 2
