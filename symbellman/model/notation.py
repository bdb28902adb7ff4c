"""The entries of a model that say how it is to be printed."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from symbellman.errors import excerpt, suggestion
from symbellman.model.places import ModelError, at
from symbellman.model.written import WrittenModel
from symbellman.syntax import greek
from symbellman.syntax.latex_labels import check_label, label_text
from symbellman.syntax.notation import Notation
from symbellman.syntax.presets import CHOICES, LETTERS, PRESETS
from symbellman.syntax.text import TextPrinter
from symbellman.syntax.tokens import canonical_name
from symbellman.syntax.tree import Name

_ARRAYS = ("value", "reward", "matrix", "identity")
_GIVING_WAY = {"probability": ("P", "Pr"), "reward": ("R",), "policy": ("mu", "d", "sigma")}
"""The letters that a role falls back on when the model has a name of its own like the usual one."""
_STAND_INS = {"mu": "nu", "alpha": "eta", "J": "F"}
_SPARE = ("omega", "psi", "chi", "zeta", "xi", "kappa", "theta", "phi", "iota", "upsilon")
_MAY_SHARE = {"probability", "matrix"}
_SYNONYMS = {"true": "yes", "false": "no", "cdot": "dot", "·": "dot", "×": "times"}
_SYNONYMS |= {"\\cdot": "dot", "\\times": "times", ",": "comma", ".": "point"}


def notation_of(mdp: WrittenModel, changes: Any = None) -> Notation:
    """The model's notation. `changes` is laid over its own, and takes the same shapes."""
    settings, preset = checked_settings(overriding(mdp.notation_entry, changes))
    actions = set(mdp.actions)
    alike = {
        name
        for names in (set(mdp.states), actions, {*mdp.parameters, *mdp.aliases.values()})
        for name in names
        if "_" in name and name.replace("_", "", 1) in names
    }
    letters = _letters(mdp, settings, preset, actions)
    discount = letters["discount"]
    named = mdp.discount.text if isinstance(mdp.discount, Name) else discount
    choices: dict[str, Any] = {k: v for k, v in (preset | settings).items() if k in CHOICES}
    arrays = [letters[role] for role in _ARRAYS] + ["r"] * (letters["reward"] == "R")
    notation = Notation(
        mdp.aliases,
        frozenset(alike),
        discount,
        _exchanges(letters, {*mdp.parameters, *mdp.aliases.values()}),
        renamed={named: discount} if named != discount else {},
        bold=frozenset(arrays).intersection(mdp.parameters),
        **choices,
    )
    labels = settings.get("labels")
    return _labelled(notation, mdp, labels, actions, letters) if labels else notation


def overriding(entry: Any, changes: Any) -> dict[str, Any]:
    """A `notation` entry with another laid over it. A new preset replaces the old one."""
    old, new = _as_mapping(entry), _as_mapping(changes)
    if all(isinstance(each.get("labels"), Mapping) for each in (old, new)):
        new["labels"] = {**old["labels"], **new["labels"]}
    return old | new


def _as_mapping(entry: Any) -> dict[str, Any]:
    if entry is None or isinstance(entry, Mapping):
        return dict(entry or {})
    return {"preset": entry}


def checked_settings(entry: Any) -> tuple[dict[str, Any], dict[str, str]]:
    """The author's own settings, and those of the preset."""
    settings = {key: value for key, value in _as_mapping(entry).items() if value is not None}
    known = {"preset": tuple(PRESETS), **CHOICES}
    for key, value in settings.items():
        path = ("notation", key)
        if key in known:
            word = str(value).lower()
            settings[key] = word = _SYNONYMS.get(word, word)
            if word not in known[key]:
                hint = suggestion(word, known[key])
                raise ModelError(path, f"the {key} cannot be '{excerpt(str(value))}'. {hint}")
        elif key in LETTERS:
            settings[key] = letter = canonical_name(str(value))
            stem = letter.removesuffix("'") if key == "next_state" else letter
            if stem not in greek.LETTERS and not re.fullmatch("[A-DF-Za-df-z]", stem):
                problem = f"for {key}, write one Latin or Greek letter other than E and e"
                raise ModelError(path, f"{problem}, not '{excerpt(str(value))}'.")
        elif key != "labels":
            hint = suggestion(str(key), [*known, *LETTERS, "labels"])
            raise ModelError(path, f"there is no setting '{excerpt(str(key))}'. {hint}")
    return settings, PRESETS[settings.get("preset", "default")]


def _letters(
    mdp: WrittenModel, settings: Mapping[str, Any], preset: Mapping[str, str], actions: set[str]
) -> dict[str, str]:
    """Each role's letter. A preset gives way to the model's own names, and an override may not."""
    own = mdp.discount.text if isinstance(mdp.discount, Name) else None
    taken = {*mdp.parameters, *mdp.aliases.values()} - {own}
    spare = next((name for name in ("gamma", "beta", "delta") if name not in taken), "Gamma")
    letters = LETTERS | {"discount": own or spare}
    used = {*taken, own}
    for role, others in _GIVING_WAY.items():
        if letters[role] in used and settings.get(role) != letters[role]:
            letters[role] = next((other for other in others if other not in used), letters[role])
    if not settings:
        return letters
    changed = []
    # The discount comes first, because a letter that it keeps is not free for another role.
    for role in ("discount", *(role for role in LETTERS if role != "discount")):
        usual = "gamma" if role == "discount" and preset else letters[role]
        wanted = settings.get(role) or preset.get(role, usual)
        names = {*mdp.states, *actions} if role in ("state", "next_state", "action") else ()
        if role == "next_state" and role not in settings:
            letters[role] = letters["state"] + "'"
            wanted = preset.get(role, letters[role])
        if wanted != letters[role] and (wanted in taken or wanted in names):
            if role in settings:
                problem = f"'{wanted}' already names something in this model"
                raise ModelError(("notation", role), f"{problem}. Choose another {role} letter.")
        elif wanted != letters[role]:
            letters[role] = wanted
            changed.append(role)
        taken.add(letters["discount"])
    for role in sorted(changed, key=lambda role: role not in settings):
        for other, letter in letters.items():
            if other != role and letter == letters[role] and {role, other} != _MAY_SHARE:
                problem = f"'{letter}' would stand for both {role} and {other}"
                raise ModelError(("notation", role), f"{problem}. Set one to another letter.")
    return letters


def _exchanges(letters: Mapping[str, str], taken: set[str]) -> dict[str, str]:
    """Old letters to new. Whatever else used a new letter gets a spare one, so none are merged.

    A freed letter is the last resort, since readers still take π for the policy.
    """
    moved = {LETTERS[role]: letter for role, letter in letters.items() if letter != LETTERS[role]}
    if moved.get("gamma") not in greek.LETTERS:
        moved.pop("gamma", None)
    origins = {new: old for old, new in moved.items() if (old, new) != ("r", "R")}
    for new in sorted(origins.keys() - LETTERS.values()):
        freed = new
        while freed in origins:
            freed = origins[freed]
        spare = (_STAND_INS.get(new, _SPARE[0]), *_SPARE)
        free = (x for x in spare if x not in taken and x not in moved.values())
        moved[new] = next(free, freed)
    return moved


def _labelled(
    notation: Notation,
    mdp: WrittenModel,
    labels: Any,
    actions: set[str],
    letters: Mapping[str, str],
) -> Notation:
    if not isinstance(labels, Mapping):
        raise ModelError(("notation", "labels"), "write labels as {name: LaTeX}.")
    names = {*mdp.states, *actions, *mdp.policies}
    plain = TextPrinter(notation)
    # Fonts, spaces and whether an index is lowered are too slight to tell two things apart.
    looks = {_look(plain.name(letter).text): f"the {role}" for role, letter in letters.items()}
    others = sorted({*names, *mdp.parameters, *mdp.aliases.values()} - labels.keys())
    looks |= {_look(n if n in names else plain.parameter(n).text): f"'{n}'" for n in others}
    for name, latex in labels.items():
        path = ("notation", "labels", name)
        if name not in names and name not in mdp.parameters:
            hint = suggestion(name, sorted({*names, *mdp.parameters}))
            raise ModelError(path, f"the model has no '{excerpt(name)}' to label. {hint}")
        if name not in names and Name(name) == mdp.discount:
            raise ModelError(path, "give the discount its letter with the setting 'discount'.")
        with at(path, str(latex)):
            check_label(latex if isinstance(latex, str) else "")
        text = label_text(latex)
        if name not in names and not re.fullmatch(r"[^\W\d_][\u0300-\u036f']*(_[\w, ]+)?", text):
            raise ModelError(path, f"label the parameter '{name}' as one letter, with any index.")
        if other := looks.get(_look(text)):
            problem = f"the label of '{excerpt(name)}' would look like {other}"
            raise ModelError(path, f"{problem}. Choose another.")
        looks[_look(text)] = f"that of '{excerpt(name)}'"
    return replace(
        notation,
        labels={name: latex for name, latex in labels.items() if name in names},
        parameter_labels={name: latex for name, latex in labels.items() if name not in names},
    )


def _look(text: str) -> str:
    return re.sub("[ _]", "", text)
