"""Greek letters and their spelt-out names."""

_SMALL = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau "
    "upsilon phi chi psi omega"
)
_CAPITAL = "Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega"

LETTERS = dict(
    zip(f"{_SMALL} {_CAPITAL}".split(), "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ", strict=True)
)
NAMES = {letter: name for name, letter in LETTERS.items()} | {
    "ϵ": "epsilon",
    "ϕ": "phi",
    "µ": "mu",
    "ɣ": "gamma",
}
