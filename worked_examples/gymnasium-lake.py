"""FrozenLake, imported from Gymnasium"""

import gymnasium

import symbellman as sb

mdp = sb.from_gymnasium(
    gymnasium.make("FrozenLake-v1"),
    discount=0.99,
    states=[f"r{row}c{column}" for row in range(4) for column in range(4)],
    actions=["left", "down", "right", "up"],
    layout={"rows": 4, "columns": 4, "start": "r0c0"},
)

if __name__ == "__main__":
    print(float(sb.optimize(mdp).values["r0c0"]))
