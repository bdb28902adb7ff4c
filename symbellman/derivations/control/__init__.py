"""The optimum: its equations, policy iteration, the linear program and a horizon."""
