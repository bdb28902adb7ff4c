"""Asking the verifier about one step."""

import symbellman as sb


def holds(step):
    try:
        sb.verify([step])
    except sb.ProofError:
        return False
    return True


def refused(step):
    return not holds(step)
