title: Every kind & <more> 100%
questions:
  - story: "A fast move arrives {p%} of the time. Braces {{1:SA:=x}}, $5 and a_b # ~ stay text."
    model: &chain
      discount: gamma
      terminal: [goal]
      transitions:
        s1:
          careful: {to: s2, reward: -c}
          fast: {to: {s2: p, s1: 1-p}, reward: -1}
        s2:
          careful: {to: goal, reward: r}
          fast:
            - {to: goal, p: p, reward: r + 2}
            - {to: s2, p: 1-p, reward: -1}
      policies:
        careful: {s1: careful, s2: careful}
        fast: {s1: fast, s2: fast}
    draw: {gamma: [0.5, 0.8, 0.9], p: [0.5, 0.6, 0.7, 0.8], c: 2..4, r: 5..20}
    parts:
      - {ask: equations, policy: fast, marks: 2}
      - {ask: values, policy: fast, marks: 4}
      - {ask: q, policy: fast, state: s1, marks: 2}
      - {ask: improve, policy: fast, marks: 2}
      - {ask: optimal, values: yes, marks: 4}
      - {ask: closed-form, policy: fast, state: s2, marks: 2}
      - {ask: equations, state: s1, marks: 1}
      - {ask: text, text: "Why is γ below 1?", answer: "So that {gamma}^k vanishes.", marks: 1.5}
  - model:
      discount: 0.8
      aliases: {Study: x, Break: y}
      transitions:
        Study:
          continue: {to: Study, reward: r}
          rest: {to: Break}
        Break:
          resume: {to: Study, reward: -c}
      policies:
        given: {Study: {continue: q, rest: 1-q}, Break: resume}
    draw: {r: 2..12, c: 1..5, q: [0.6, 0.7, 0.8], v: 1..4}
    parts:
      - {ask: sweeps, policy: given, sweeps: 2, start: {Study: v}, marks: 4}
      - {ask: bound, policy: given, sweeps: 2, start: {Study: v}, marks: 2}
      - {ask: sweeps-enough, policy: given, tolerance: 0.01, marks: 2}
      - {ask: find-error, marks: 2}
      - {ask: values, horizon: 2, discount: 0.5, state: Break, marks: 1}
      - {ask: sweeps, sweeps: 1, in_place: yes, state: Break, choices: 3, marks: 1}
  - model: *chain
    draw: {gamma: [0.5, 0.9], p: [0.5, 0.6, 0.7, 0.8], c: 2..4, r: 5..20}
    parts:
      - {ask: threshold, over: p, state: s2, marks: 3}
  - model: *chain
    draw: {gamma: [0.5, 0.9], p: [0.5, 0.6, 0.7, 0.8], c: 2..4, r: 5..20}
    parts:
      - {ask: values, policy: fast, state: s1, choices: 5, marks: 2}
  - model: *chain
    show: nothing
    draw: {gamma: [0.5], p: [0.5], c: 2..4, r: 5..20}
    parts:
      - {ask: learn, method: q-learning, alpha: 0.5, episodes: 2, steps: 4, marks: 4}
      - {ask: learn, method: every-visit-mc, policy: fast, episodes: 2, marks: 2}
