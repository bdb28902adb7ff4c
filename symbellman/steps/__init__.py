"""Step records and their verifier, which never calls the solver."""
