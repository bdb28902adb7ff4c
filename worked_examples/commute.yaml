# Episodes alone, for `learn`. Each step is [state, action, reward, next state].
title: Three trips to work
discount: 0.9
terminal: [work]
episodes:
  - [[home, bus, -2, town], [town, walk, 10, work]]
  - [[home, bike, -1, town], [town, bus, -1, town], [town, bus, 8, work]]
  - [[home, bus, -2, home], [home, bike, -1, town], [town, walk, 10, work]]
