import random

import pytest
from figures.geometry import collisions, of_kind, said, scene_of

import symbellman as sb
from symbellman.render.figures.scene import TINT, Area, Text, Tile


def cells_of(drawn):
    """The texts in each cell, found by where they lie in the frame."""
    scene, layout = scene_of(drawn.picture), drawn.picture.layout
    frame = max((tile.box for tile in of_kind(Tile, scene)), key=lambda box: box.width * box.height)
    found = {}
    for text in of_kind(Text, scene):
        place = text.box.centre
        if 0 < place.real < frame.right and 0 < place.imag < frame.bottom:
            row, column = place.imag / frame.height, place.real / frame.width
            cell = (int(row * layout.rows), int(column * layout.columns))
            found.setdefault(cell, []).append(said(text))
    return found


def corner_world(**keys):
    return sb.from_grid(
        ["G..", ".#.", "..."], cells={"G": {"terminal": True}}, step_reward=-1, **keys
    )


def test_values_and_tied_arrows_in_text():
    mdp = corner_world(discount=1)
    text = sb.figure(mdp, "values", digits=0).picture.text(mdp.notation)
    # Each value is minus the length of the walk to G, and the far corner has two shortest walks.
    assert [line.split() for line in text.splitlines()] == [
        ["V*:"],
        ["0", "-1", "-2"],
        ["-1", "#", "-3"],
        ["-2", "-3", "-4"],
        [],
        ["π*:"],
        [".", "←", "←"],
        ["↑", "#", "↑"],
        ["↑", "←", "↑←"],
    ]


def test_arrowheads_point_the_way_of_the_actions():
    mdp = sb.from_grid(["G.", ".."], cells={"G": {"terminal": True}}, step_reward=-1, discount=1)
    heads = [area.rings[0] for area in of_kind(Area, scene_of(sb.figure(mdp, "values").picture))]
    ways = sorted(
        (round(z.real), round(z.imag)) for h in heads for z in [(h[0] - h[2]) / abs(h[0] - h[2])]
    )
    assert ways == [(-1, 0), (-1, 0), (0, -1), (0, -1)]


def test_each_action_value_lies_on_its_own_side():
    mdp = sb.from_grid(["G.."], cells={"G": {"terminal": True}}, step_reward=-1, discount=1)
    scene = scene_of(sb.figure(mdp, "action-values", digits=0).picture)
    shaded = [area.box for area in of_kind(Area, scene) if area.fill == TINT]
    left, width = shaded[0].left, shaded[0].width * 2
    middle = [t for t in of_kind(Text, scene) if left < t.box.centre.real < left + width]
    across = sorted((t for t in middle if t.at.imag > 0), key=lambda text: text.box.centre.real)
    # Left ends the walk, up and down waste one step, and right wastes two.
    assert list(map(said, across)) == ["-1", "-2", "-2", "-3"]
    assert shaded[0].left < across[0].box.left < across[0].box.right < shaded[0].right


def test_the_map_tells_a_cliff_from_a_wall():
    legend = {"C": {"sends_to": "S", "reward": -99}, "G": {"terminal": True}}
    mdp = sb.from_grid([".#...", ".....", "SCCCG"], cells=legend, step_reward=-1, discount=1)
    drawn = sb.figure(mdp)
    fall = ["-100", "→ r2c0"]
    assert cells_of(drawn) == {(2, 0): ["start"], (2, 1): fall, (2, 2): fall, (2, 3): fall}
    assert set(drawn.picture.squares) == {(r, c) for r in range(3) for c in range(5)} - {(0, 1)}
    assert "Any other move pays -1." in drawn.caption


def test_the_map_shows_teleports_and_bumps():
    drawn = sb.figure(sb.load(sb.example_path("gridworld-5x5")))
    assert cells_of(drawn) == {(0, 1): ["+10", "→ r4c1"], (0, 3): ["+5", "→ r2c3"]}
    assert "A move that ends where it began pays -1." in drawn.caption


def test_the_map_shows_how_moves_slip():
    drawn = sb.figure(corner_world(discount="0.9", slip="0.2"))
    texts = [said(text) for text in of_kind(Text, scene_of(drawn.picture))]
    assert "0.8" in texts
    assert "probabilities" in drawn.caption


def test_a_blank_grid_gives_away_only_terminal_values():
    mdp = sb.load(sb.example_path("four-by-three"))
    drawn = sb.figure(mdp, "blank")
    assert cells_of(drawn) == {(0, 3): ["1"], (1, 3): ["-1"]}
    assert drawn.picture.text(mdp.notation) is None


def test_values_after_a_number_of_sweeps():
    shown = cells_of(sb.figure(corner_world(discount=1), "values", sweeps=2, digits=0))
    assert (shown[0, 1], shown[2, 2]) == (["-1"], ["-2"])


@pytest.mark.parametrize("seed", range(10))
def test_random_grids_are_clear(seed):
    pick = random.Random(seed)
    rows, columns = pick.randint(1, 4), pick.randint(2, 5)
    inner = "".join(pick.choices("....#PX", k=rows * columns - 2))
    cells = f"S{inner}G"
    mdp = sb.from_grid(
        [cells[i : i + columns] for i in range(0, len(cells), columns)],
        cells={
            "G": {"value": 10 ** (seed % 4)},
            "P": {"reward": "-1/3"},
            "X": {"exit": True, "reward": -5},
        },
        actions=["up", "down", "left", "right", *pick.sample(["stay", "ne", "sw"], seed % 3)],
        naming=pick.choice(["xy", "row-column-0", "row-column-1"]),
        paid_on=pick.choice(["entering", "leaving"]),
        slip={"stay" if seed % 2 else "sideways": "0.25"},
        step_reward="-0.04",
        discount="0.9",
    )
    for kind in ("diagram", "values", "action-values", "blank"):
        assert collisions(scene_of(sb.figure(mdp, kind, digits=seed % 5).picture)) == [], kind


@pytest.mark.parametrize("more", [{}, {"slip": "0.2"}, {"wind": [0, 1, 1, 0, 0]}])
def test_a_cliff_that_no_move_enters_head_on_is_still_no_wall(more):
    rows = ["#....", ".CCC.", "SCCCG"]
    legend = {"C": {"sends_to": "S", "reward": -99}, "G": {"terminal": True}}
    mdp = sb.from_grid(rows, cells=legend, step_reward=-1, discount="0.9", **more)
    cliffs = {(r, c) for r, row in enumerate(rows) for c, sign in enumerate(row) if sign == "C"}
    for kind in ("diagram", "values", "action-values", "blank"):
        squares = sb.figure(mdp, kind).picture.squares
        assert {cell for cell, square in squares.items() if square.hatched} == cliffs
        assert len(squares) == 14
    shown = cells_of(sb.figure(mdp))
    assert all(shown[cell] in (["-100", "→ r2c0"], ["→ r2c0"]) for cell in cliffs)
    text = sb.figure(mdp, "values").picture.text(mdp.notation).splitlines()
    assert (text[1].split()[0], text[3].split()[1:4]) == ("#", ["x"] * 3)


def test_a_wall_in_the_wind_is_a_wall():
    mdp = sb.from_grid(["..G", "...", "S#."], cells={"G": "terminal"}, wind=[2, 0, 0], discount=1)
    assert (2, 1) not in sb.figure(mdp).picture.squares


def test_a_cliff_is_found_where_the_layout_does_not_name_it():
    def move(to, reward=-1):
        return {"to": to, "reward": reward}

    rows = {
        "r0c0": {"right": move("r0c1")},
        "r0c1": {"right": move("r0c2"), "down": move("r0c0", -50)},
        "r0c2": {"down": move("r0c0", -50), "left": move("r0c1")},
    }
    mdp = sb.MDP(rows, discount="0.9", layout={"rows": 2, "columns": 3})
    assert cells_of(sb.figure(mdp)) == {(1, c): ["-50", "→ r0c0"] for c in (1, 2)}
