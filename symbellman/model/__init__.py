"""The immutable MDP, its policies and parameters, and their validation."""
