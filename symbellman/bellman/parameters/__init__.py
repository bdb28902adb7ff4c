"""How the optimum depends on the parameters."""
