"""CUDA kernels with a thread for each game. They call the functions that the CPU's loops call."""

from typing import Any

from numba import cuda, int8

from ...game.actions import random_action
from ...game.arrays import Bits, Bools, Floats, Ints
from ...game.compiled_sheets import SheetRules
from ...game.games import step_and_restart
from ...game.observations.encoding import encode
from ...game.observations.parts import CHANGING, OBSERVATION_PARTS
from ...game.state import ACTIONS, States

THREADS = 128
TILE = 32  # The games, and threads, in a block of `observe`.
_ROW = 4 * (((CHANGING + ACTIONS + 3) // 4) | 1)  # An odd number of words avoids bank conflicts.
_MARKS = OBSERVATION_PARTS["marks"].slice.stop


@cuda.jit
def step(
    blocked: Bools,
    sheet_rules: SheetRules,
    reward: int,
    cumulative_weights: Floats,
    start_position: States,
    script: Ints,
    states: States,
    deals: Ints,
    actions: Ints,
    sheets: Ints,
    seats: Ints,
    rewards: Floats,
    terminated: Bools,
    scores: Ints,
) -> None:
    """Take each game's action, unless `blocked[0]` says that one of them is illegal."""
    game = cuda.grid(1)
    if game < len(states) and not blocked[0]:
        step_and_restart(
            sheet_rules,
            reward,
            cumulative_weights,
            start_position,
            script,
            states,
            deals,
            actions,
            sheets,
            seats,
            rewards,
            terminated,
            scores,
            game,
        )


@cuda.jit
def observe(
    sheet_rules: SheetRules,
    blanks: Bits,
    states: States,
    is_new: Bools,
    observations: Bits,
    masks: Bits,
) -> None:
    """Encode each game into shared memory, and let the whole block copy out one game at a time."""
    tile: Any = cuda.shared.array((TILE, _ROW), int8)
    lane, first = cuda.threadIdx.x, cuda.blockIdx.x * TILE
    for index in range(_MARKS):  # `encode` leaves out the marks of seats that are not in play.
        tile[lane, index] = 0
    if first + lane < len(states):
        state = states[first + lane]
        rules = sheet_rules[state.sheet]
        encode(rules, state, state.seat, tile[lane, :CHANGING], tile[lane, CHANGING:])
    cuda.syncthreads()
    for row in range(min(TILE, len(states) - first)):
        game = first + row
        for index in range(lane, CHANGING, TILE):
            observations[game, index] = tile[row, index]
        for index in range(lane, ACTIONS, TILE):
            masks[game, index] = tile[row, CHANGING + index]
        if is_new[game]:
            sheet = states[game].sheet
            for index in range(CHANGING + lane, observations.shape[1], TILE):
                observations[game, index] = blanks[sheet, index]


@cuda.jit
def sample(
    sheet_rules: SheetRules, states: States, keys: Ints, wanted: Bools, actions: Ints
) -> None:
    """Draw a legal action for each game where one is `wanted`."""
    game = cuda.grid(1)
    if game < len(states) and wanted[game]:
        actions[game] = random_action(sheet_rules[states[game].sheet], states[game], keys, game)
