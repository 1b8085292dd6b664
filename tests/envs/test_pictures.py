import copy
import itertools
import pickle
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pytest
from pettingzoo.test import render_test
from PIL import Image
from typer.testing import CliRunner

from echt_spitze.app.cli import app
from echt_spitze.display import artwork, icons
from echt_spitze.display.drawing import svg
from echt_spitze.display.painting import pixels
from echt_spitze.display.pictures import sheet_picture
from echt_spitze.display.standing import Pencil, tallies
from echt_spitze.envs import echt_spitze_v0
from echt_spitze.game.setup import GameSetup
from echt_spitze.game.sheets.loading import load_sheet
from echt_spitze.game.sheets.names import SHIPPED
from echt_spitze.game.sheets.reading import parse_sheet
from helpers import DATA, REFERENCE_GAMES, positions, sheet_of

CROWDED = DATA / "crowded.yaml"
SVG = "{http://www.w3.org/2000/svg}"

pytestmark = pytest.mark.filterwarnings("ignore:Glyph .* missing from")


@pytest.fixture(autouse=True)
def no_display(monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")


def grey(picture):
    return np.asarray(Image.fromarray(pixels(picture)).convert("L"), float)


def all_differ(images):
    """Whether each two differ plainly in at least 2% of their pixels."""
    return all((abs(a - b) > 60).mean() > 0.02 for a, b in itertools.combinations(images, 2))


def test_pettingzoos_render_test():
    render_test(lambda **options: echt_spitze_v0.env(sheet="mini", **options))


def test_frames_follow_the_game_and_keep_a_size_that_suits_video():
    frames = [env.render() for env in positions("mini", 1, render_mode="rgb_array")]
    ((height, width, _),) = {frame.shape for frame in frames}
    assert height % 16 == width % 16 == 0
    assert all((a != b).any() for a, b in itertools.pairwise(frames))


def test_human_mode_shows_each_move_unasked_until_the_window_is_closed():
    import pygame

    shown = []
    for env in itertools.islice(positions("mini", 1, render_mode="human"), 2):
        shown.append(pygame.surfarray.array3d(pygame.display.get_surface()))
        last = env
    assert (shown[0] != shown[1]).any()
    pygame.event.post(pygame.event.Event(pygame.QUIT))
    last.render()
    last.render()
    assert pygame.display.get_surface() is None


def test_human_mode_works_where_no_window_can_open(monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "none-such")
    env = next(positions("mini", 1, render_mode="human"))
    assert env.render() is None
    env.close()


@pytest.mark.parametrize("mode", ["human", "rgb_array"])
def test_an_environment_that_renders_can_be_copied(mode):
    env = next(positions("mini", 1, render_mode=mode))
    frame = env.render()
    for twin in (copy.deepcopy(env), pickle.loads(pickle.dumps(env))):
        assert np.array_equal(twin.render(), frame)
    env.close()


def test_importing_the_environments_imports_no_drawing_library():
    code = "import sys, echt_spitze.envs; print({'matplotlib', 'pygame', 'PIL'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_a_notebook_shows_the_sheet_and_then_the_game_with_names_as_text():
    env = echt_spitze_v0.env(players=4, sheet=CROWDED)
    blank = env._repr_svg_()
    env.reset(seed=0)
    for markup, expected in ((blank, "Score"), (env._repr_svg_(), "player_3")):
        root = ElementTree.fromstring(markup)
        assert {e.tag.removeprefix(SVG) for e in root.iter()} == {"svg", "g", "path", "text"}
        assert {expected, "</text>", "りんご", "$x^$"} <= {e.text for e in root.iter(f"{SVG}text")}


def test_icons_differ_without_colour():
    drawings = [*icons.BY_NAME.values(), *icons.SPARE.values()]
    assert all_differ([grey(artwork.alone(parts, "icon")) for parts in drawings])


def test_every_icon_of_a_sheet_gets_its_own_drawing():
    same_names = parse_sheet(CROWDED.read_text("utf-8").replace("$x^$", "Apple"))
    assert len(set(icons.icons_for(same_names).values())) == 8


def test_marked_fresh_and_blocked_spaces_differ_without_colour():
    sheet, hive = load_sheet("level2"), 5
    left, top, width, height = artwork.space_box(hive)
    pencils = Pencil(), *(Pencil(**{name: 1 << hive}) for name in ("marks", "fresh", "blocked"))
    sides = (grey(artwork.side_picture(sheet, 0, pencil)) for pencil in pencils)
    assert all_differ([side[top : top + height, left : left + width] for side in sides])


def test_tallies_add_up_to_the_reference_scores():
    for game in REFERENCE_GAMES:
        env = echt_spitze_v0.env(players=game["players"], sheet=sheet_of(game))
        env.reset(seed=0, options={"rolls": game["rolls"]})
        for _, _, action in game["steps"]:
            env.step(action)
        setup, state = GameSetup(sheet_of(game), game["players"]), env._games.states[0]
        for seat, score in enumerate(game["scores"]):
            assert sum(tally.points for tally in tallies(setup, state, seat)) == score


@pytest.mark.parametrize("name", SHIPPED)
def test_a_printed_sheet_names_every_goal(name):
    sheet = load_sheet(name)
    texts = {e.text for e in ElementTree.fromstring(svg(sheet_picture(sheet))).iter(f"{SVG}text")}
    assert {goal.name for goal in sheet.goals} <= texts


@pytest.mark.parametrize(
    ("name", "holds"),
    [("é a.svg", b"<svg"), ("a.PNG", b"\x89PNG"), ("a.pdf", b"/MediaBox [ 0 0 841.8")],
)
def test_the_sheet_command_draws_by_extension(tmp_path, name, holds):
    result = CliRunner().invoke(app, ["sheet", str(CROWDED), "--picture", str(tmp_path / name)])
    assert result.exit_code == 0
    assert holds in (tmp_path / name).read_bytes()


@pytest.mark.parametrize(
    ("name", "cause"), [("a.gif", "must end in"), ("no/a.svg", "cannot write")]
)
def test_a_bad_picture_name_is_refused(command, tmp_path, name, cause):
    status, _, errors = command(f"sheet mini --picture {name}")
    assert (status, cause in errors) == (2, True)
    assert not list(tmp_path.iterdir())
