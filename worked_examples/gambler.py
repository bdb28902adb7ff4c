"""The gambler's problem, from functions"""

# The model is Example 4.3 of Sutton and Barto, Reinforcement Learning: An Introduction (2018).
import symbellman as sb

mdp = sb.from_functions(
    lambda capital, stake: {capital + stake: "p", capital - stake: "1 - p"},
    states=range(101),
    actions=lambda capital: range(1, min(capital, 100 - capital) + 1),
    terminal={0: 0, 100: 1},
    discount=1,
    parameters={"p": 0.4},
)

if __name__ == "__main__":
    values = sb.optimize(mdp).values
    print({capital: values[capital] for capital in (25, 50, 75)})
