"""Tests of the prompts for language models, and of how replies are read."""

import copy
import functools

import numpy as np
import pytest

from echt_spitze.envs import InputError, echt_spitze_v0, echt_spitze_v1, sheet_dict, text
from echt_spitze.game.sheets.names import SHIPPED
from echt_spitze.game.state import DRAFT, EXTRA, KEEP, MARK, PASS, REROLL, ROLL_AGAIN
from helpers import REFERENCE_GAMES, legal, sheet_of

JOKERS = [[[5, 5, 5], [5, 5, 5]]]  # On `mini`, every die shows a joker, so any space is in reach.


def along_a_game(sheet, players, seed=0, **options):
    env, rng = echt_spitze_v1.env(players, sheet, **options), np.random.default_rng(seed)
    env.reset(seed=seed)
    while not env.last()[2]:
        yield env
        env.step(rng.choice(legal(env)))


def first_prompt(sheet, players=2):
    return text.describe(next(along_a_game(sheet, players)).last()[0])


@functools.cache
def solo_mini_at(phase):
    env = echt_spitze_v1.env(1, "mini")
    env.reset(options={"rolls": JOKERS})
    for action in [0, KEEP, 63][:phase]:
        env.step(action)
    assert env.last()[4]["phase"] == phase
    return env.last()[0]


def test_every_move_has_its_own_name_and_every_position_its_own_text():
    positions, prompts = set(), {}
    own_sheets = [(sheet_of(game), game["players"]) for game in REFERENCE_GAMES[16:24:2]]
    families = [(f"{family}@{n}", n) for family in SHIPPED for n in (1, 2, 3, 4)]
    for sheet, players in families + own_sheets:
        for env in along_a_game(sheet, players):
            seen = env.last()[0]
            moves, prompt = text.legal_moves(seen), text.describe(seen)
            assert list(moves.values()) == legal(env)
            assert "\n".join(["LEGAL MOVES", *moves]) in prompt
            name = list(moves)[len(positions) % len(moves)]
            assert text.read_move(seen, name) == moves[name]
            assert all(text.find_move(f"Answer: {name}", moves) == name for name in moves)
            position = seen["observation"].tobytes()
            positions.add(position)
            assert prompts.setdefault(prompt, position) == position
    assert len(positions) > 2000


def test_moves_go_by_the_printed_numbers():
    sheet = sheet_dict("mini")
    sheet["front"] |= {"rows": [3, 1, 2], "columns": [2, 3, 1]}
    env = echt_spitze_v1.env(1, sheet)
    env.reset(options={"rolls": JOKERS})
    assert text.legal_moves(env.last()[0])["die 2 on row 3"] == 10
    prompt = text.describe(env.last()[0])
    assert "Behind front rows 3, 1, 2 lie back rows 1, 2, 3." in prompt
    assert "Behind front columns 2, 3, 1 lie back columns 3, 2, 1." in prompt
    env.step(10)
    env.step(KEEP)
    assert text.legal_moves(env.last()[0])["mark row 3, column 1"] == 64


def test_whatever_matters_on_a_sheet_changes_the_text():
    base = sheet_dict("level2") | {"shapes": {"bar": {"grid": "# # #", "large": 4, "small": 2}}}
    icon, prompts = next(iter(base["icons"])), [first_prompt(base)]
    for *keys, last, value in [
        ("star", 9),
        ("hive", 9),
        ("extras", "chain"),
        ("sets_to_end", 2),
        ("round_limit", 39),
        ("icons", icon, "large", 50),
        ("icons", icon, "small", 0),
        ("shapes", "bar", "large", 5),
        ("shapes", "bar", "small", 1),
        ("shapes", "bar", "grid", "# #\n# ."),
        ("dice", 3, [*base["dice"][3][:5], "1x"]),
        ("back", "rows", [2, 1, 3, 4, 5]),
        ("back", "columns", [2, 1, 3, 4, 5]),
        ("back", "grid", 0, base["back"]["grid"][0].index("."), "()"),
    ]:
        sheet = part = copy.deepcopy(base)
        for key in keys:
            part = part[key]
        part[last] = value
        prompts.append(first_prompt(sheet))
    assert len(set(prompts)) == len(prompts)
    assert first_prompt(base | {"name": "Other"}) == prompts[0]


def test_a_rivals_secret_mark_changes_neither_prompts_nor_any_rendering():
    def shown(env):
        prompts = [text.describe(env.observe(name)) for name in env.agents if name != marker]
        return prompts, np.asarray(env.render()).tobytes(), env._repr_svg_()

    for mode in ("ansi", "rgb_array"):
        env = echt_spitze_v1.env(3, "mini", render_mode=mode)
        env.reset(options={"rolls": [[[5] * 5] * 2]})
        for action in (0, 10, 20, KEEP):
            env.step(action)
        marker, passed = env.agent_selection, copy.deepcopy(env)
        passed.step(PASS)
        env.step(62)  # Pops a bubble.
        assert shown(env) == shown(passed)
        assert "row 1  * " in text.describe(env.observe(marker))


def test_ansi_rendering_is_the_prompt_without_the_rules():
    for env in along_a_game("mini", 2, render_mode="ansi"):
        name, _, game = env.render().partition("\n\n")
        assert name.startswith("Mini")
        assert f"\n\n{game}\n\nChoose one legal move" in text.describe(env.last()[0])
    assert env.render().endswith("The game is over.")
    assert text.legal_moves(env.last()[0]) == {}


def test_a_prompt_for_solo_mini_is_short():
    prompts = [text.describe(env.last()[0]) for env in along_a_game("mini", 1)]
    prompts.append(text.describe(solo_mini_at(DRAFT)))
    assert max(len(prompt.split()) for prompt in prompts) < 700


@pytest.mark.parametrize("players", [1, 2])
def test_the_parallel_environment_can_be_played_through_text(players):
    env = echt_spitze_v1.parallel_env(players, "mini")
    observations, _ = env.reset(seed=0)
    while env.agents:
        actions = {}
        for agent, seen in observations.items():
            assert [*text.legal_moves(seen).values()] == [*np.flatnonzero(seen["action_mask"])]
            first_move = text.describe(seen).split("LEGAL MOVES\n")[1].split("\n")[0]
            actions[agent] = text.read_move(seen, first_move)
        observations = env.step(actions)[0]


@pytest.mark.parametrize(
    "phase, reply, action",
    [
        (DRAFT, "Answer: die 2 on column 3", 17),
        (DRAFT, "Die 1 on row 1 is weak.\n\n**Answer:** `Die 2 on Column 3`.", 17),
        (DRAFT, "put die 2 (?) on col 3!", 17),
        (DRAFT, "Die **2** on column **3**\r\n\r\n", 17),
        (DRAFT, "\\[\n\\boxed{\\text{die } 2 \\text{ on column } 3}\n\\]", 17),
        (DRAFT, "I'll put die 2 on column 3.", None),
        (DRAFT, "die 2 on column 3 or 2", None),
        (DRAFT, "die 2 on column 3, row 1", None),
        (DRAFT, "die 2 on column 33", None),
        (DRAFT, "die 2 on column 3.5", None),
        (DRAFT, "Answer: die -1 on row 1", None),
        (DRAFT, "Answer: die 1 on row \u22121", None),
        (DRAFT, "Answer: die 4 on row 1", None),
        (DRAFT, "Die 1 on row 1\nAnswer: keep", None),
        (DRAFT, "Answer: 17", None),
        (REROLL, "KEEP", KEEP),
        (REROLL, "\u201cRe\u2011roll\u201d", ROLL_AGAIN),
        (REROLL, "Answer: keep\nWait, no.\n**Final answer**: reroll", ROLL_AGAIN),
        (REROLL, "Answer: keep\n\nWait.\n\n**Final Answer**\n$\\boxed{re-roll}$", ROLL_AGAIN),
        (REROLL, "## Answer:\n\n```text\nkeep\n```", KEEP),
        (REROLL, "<think>Answer: re-roll? No.</think>Keep.", KEEP),
        (REROLL, "Answer\uff1a \\boxed{\\text{keep}}", KEEP),
        (REROLL, "<think>\nOne choice is this:\nAnswer: keep", None),
        (REROLL, "<thinking>So.</thinking><thinking>\nkeep", None),
        (REROLL, "<think>\nAnswer: keep\n</think>", None),
        (REROLL, "Answer: keep\nA re-roll is risky.", None),
        (REROLL, "That is not my answer: keep", None),
        (REROLL, "Answer: no need to re-roll", None),
        (REROLL, "Answer: keep rolling", None),
        (REROLL, "Answer: keep or re-roll", None),
        (REROLL, "\\boxed{keep} \\boxed{re-roll}", None),
        (REROLL, "~~keep~~", None),
        (REROLL, "\u274c keep", None),
        (REROLL, "keep\nAnswer:", None),
        (REROLL, "", None),
        (REROLL, None, None),
        (MARK, "- *Mark row 1 column 3*", 64),
        (MARK, "Answer: row **1**, col **3**", 64),
        (MARK, "> Pass.", PASS),
        (MARK, "Keep calm and pass.", None),
        (MARK, "mark row 2, column 3", None),
        (MARK, "mark row 1, column 3, then pass", None),
        (EXTRA, "Answer: mark row 2, column 2", 68),
    ],
)
def test_a_reply_is_read_as_it_was_meant_or_not_at_all(phase, reply, action):
    assert text.read_move(solo_mini_at(phase), reply) == action


def test_other_input_is_refused():
    old, seen = echt_spitze_v0.env(), solo_mini_at(DRAFT)
    old.reset(seed=0)
    with pytest.raises(InputError, match="needs a version 1 observation"):
        text.describe(old.last()[0])
    with pytest.raises(InputError, match="one observation at a time"):
        text.legal_moves([seen, seen])
    with pytest.raises(InputError, match="a reply must be text"):
        text.read_move(seen, {"content": "keep"})
