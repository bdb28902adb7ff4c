"""The notation of five books and courses, as a model file could spell it out."""

from __future__ import annotations

LETTERS = {
    "value": "V",
    "action_value": "Q",
    "advantage": "A",
    "policy": "pi",
    "discount": "gamma",
    "probability": "p",
    "reward": "r",
    "state": "s",
    "next_state": "s'",
    "action": "a",
    "sweep": "k",
    "time": "t",
    "return": "G",
    "matrix": "P",
    "identity": "I",
    "operator": "T",
}
"""Each role, and the letter that derivations are written in."""

CHOICES = {
    "transition": ("conditional", "arguments", "subscripts"),
    "policy_script": ("above", "below"),
    "star_script": ("above", "below"),
    "sweep_script": ("below", "above"),
    "show_policy": ("no", "yes"),
    "product": ("dot", "times"),
    "decimal": ("point", "comma"),
}
"""The other settings, each with its default first."""

PRESETS: dict[str, dict[str, str]] = {
    "default": {},
    "sutton-barto": {
        "value": "v",
        "action_value": "q",
        "policy_script": "below",
        "star_script": "below",
        "show_policy": "yes",
    },
    "russell-norvig": {
        "value": "U",
        "probability": "P",
        "reward": "R",
        "sweep": "i",
        "operator": "B",
        "show_policy": "yes",
    },
    "puterman": {
        "value": "v",
        "action_value": "q",
        "policy": "d",
        "discount": "lambda",
        "next_state": "j",
        "sweep": "n",
        "operator": "L",
        "sweep_script": "above",
    },
    "bertsekas": {
        "value": "J",
        "policy": "mu",
        "discount": "alpha",
        "reward": "g",
        "state": "i",
        "next_state": "j",
        "action": "u",
        "transition": "subscripts",
        "policy_script": "below",
        "show_policy": "yes",
    },
    "cs188": {
        "probability": "T",
        "reward": "R",
        "operator": "B",
        "transition": "arguments",
        "show_policy": "yes",
    },
}
