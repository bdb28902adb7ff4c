"""Our side of a comparison, in a process of its own, timed and reported as the peers are.

python -m benchmarks.ours model.json [--policy NAME] [--quiet]
"""

import argparse
import json
from time import process_time

from symbellman import evaluate, load, optimize
from symbellman.exact.field import RationalFunction, denominator, numerator
from symbellman.exact.to_text import expanded_text


def _text(value):
    return expanded_text(value) if isinstance(value, RationalFunction) else str(value)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("model")
    parser.add_argument("--policy")
    parser.add_argument("--quiet", action="store_true", help="leave out the values")
    options = parser.parse_args()
    mdp = load(options.model)
    start = process_time()
    result = evaluate(mdp, options.policy) if options.policy else optimize(mdp)
    seconds = process_time() - start
    values = [] if options.quiet else [result.exact[state] for state in mdp.transitions]
    print(json.dumps([seconds, [(_text(numerator(v)), _text(denominator(v))) for v in values]]))
