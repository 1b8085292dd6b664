"""`GameBatch`, the fastest environment, which steps many games together in compiled code."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..formats.errors import InputError, whole_number
from ..game.actions import as_actions, random_among
from ..game.arrays import Bits, Bools, Floats, Ints
from ..game.compiled import kernel
from ..game.compiled_sheets import SheetRules
from ..game.deals import NO_SCRIPT
from ..game.games import MAX_GAMES, step_and_restart
from ..game.observations.decoding import decode
from ..game.observations.encoding import encode
from ..game.observations.printed import printed
from ..game.rules import is_among
from ..game.scoring import reward_code
from ..game.setup import GameSetup
from ..game.sheets.loading import SheetLike
from ..game.sheets.names import DEFAULT_SHEET
from ..game.state import ACTIONS, OVER, STATE, States
from ..game.stored_states import restore_states, store_states
from ..game.threads import MAX_THREADS, in_parts
from .core import EnvCore, Environment, blank_games


class Step(NamedTuple):
    """The result of `GameBatch.reset` or `GameBatch.step`, with one row for each game.

    Attributes:
        observation: What the seat that moves next sees, as int8 of shape (games, size).
        action_mask: That seat's legal actions, as int8 of shape (games, 88).
        seat: The seat that moves next, as int64 of shape (games,).
        rewards: Each seat's reward for the step, as float32 of shape (games, players).
        terminated: Whether the step ended the game, as bool of shape (games,).
        scores: Each seat's score, as int32 of shape (games, players). Where the step ended a
            game, these are its final scores.
    """

    observation: Bits
    action_mask: Bits
    seat: Ints
    rewards: Floats
    terminated: Bools
    scores: Ints


class GameBatch(Environment):
    """A batch of games in which the caller chooses the actions of every seat.

    When a game ends, a new one starts in the same step.

    Args:
        games: The number of games, from 1 to 262,144.
        players: The number of seats in each game, from 1 to 4.
        sheet: A shipped sheet's name, a sheet file, a dict from `sheet_dict`, or a pool of sheets.
        reward: "win", "margin" or "score". The default is "win", and for one player "score".
        copy: Whether each call returns new arrays. With False, which is faster, every call returns
            the same arrays, and you must not write to them.
        version: The version of the observations. The default is 0 for a sheet and 1 for a pool.
        threads: The number of threads that share the games. It changes only the speed.
        illegal: What an illegal action does. "raise" raises `InputError` before any game moves,
            and "replace" plays a random legal action instead.
        device: With a CUDA GPU such as "cuda", the games run there, and every array is a PyTorch
            tensor on it. That needs the extra `gpu`.

    Example:
        ```python
        from echt_spitze.envs import GameBatch

        games = GameBatch(256, players=2, sheet="mini")
        now = games.reset(seed=0)
        for _ in range(100):
            now = games.step(games.sample())
        assert now.rewards.shape == (256, 2)
        ```
    """

    def __new__(cls, *_: Any, device: Any = "cpu", **__: Any) -> Any:
        if cls is GameBatch and str(device) != "cpu":
            from .gpu.batch import DeviceBatch

            return super().__new__(DeviceBatch)
        return super().__new__(cls)

    def __init__(
        self,
        games: int,
        players: int = 2,
        sheet: SheetLike = DEFAULT_SHEET,
        reward: str | None = None,
        copy: bool = True,
        *,
        version: int | None = None,
        threads: int = 1,
        illegal: str = "raise",
        device: Any = "cpu",
    ) -> None:
        if str(device) != "cpu":
            raise InputError("a subclass of GameBatch runs only on the CPU")
        self._threads = whole_number("threads", threads, 1, MAX_THREADS)
        self.games = whole_number("games", games, 1, MAX_GAMES)
        self._setup = GameSetup(sheet, players)
        self.players = self._setup.players
        self._reward = reward_code(reward, self.players)
        self._games = blank_games(self._setup, self.games)
        self._core = EnvCore(self._games, version, illegal)
        self._reused = None if copy else self._arrays()
        self._legal = np.zeros((self.games, 2), np.int64)  # The results of `legal_actions`.
        self._stepped_sheets: Ints | None = None
        self._replaced: Bools | None = None

    @property
    def sheet_index(self) -> Ints:
        """The index in the pool of the sheet that each game is playing now."""
        return self._core.started().states["sheet"].copy()

    @property
    def stepped_sheet_index(self) -> Ints:
        """The index in the pool of the sheet on which each game earned the last step's rewards.

        It differs from `sheet_index` only where the last step ended a game.
        """
        return self.sheet_index if self._stepped_sheets is None else self._stepped_sheets.copy()

    @property
    def replaced(self) -> Bools:
        """Whether each game's last action was illegal, and was replaced by a random legal one."""
        return np.zeros(self.games, np.bool_) if self._replaced is None else self._replaced.copy()

    def reset(self, seed: int | Sequence[int] | None = None, start: Any = None) -> Step:
        """Start all games anew.

        Args:
            seed: Fixes the dice and sheets of these games and of all later ones. Without a seed,
                the last seed's sequence continues. A list has a seed for each game, and games with
                equal seeds get the same sheets and dice.
            start: One observation. Every game then starts from the position that its observer
                knows, and returns there when it ends. Rivals whose marks the observer could not
                see are asked for their marks again.

        Returns:
            The first `Step`, whose rewards are 0.

        Example:
            ```python
            from echt_spitze.envs import GameBatch

            position = GameBatch(1, sheet="mini").reset(seed=0).observation[0]
            now = GameBatch(100, sheet="mini").reset(seed=1, start=position)
            assert (now.observation == position).all()
            ```
        """
        games, before = self._games, self._games.start_position
        games.start_position = np.zeros(0, STATE) if start is None else self._position_in(start)
        try:
            self._core.reset(seed)
        except InputError:
            games.start_position = before
            raise
        return self._first_step()

    def step(self, actions: Any) -> Step:
        """Take one action in each game, for the seat to move there.

        Args:
            actions: A list or an array with one integer for each game.

        Returns:
            The next `Step`. Where a game has ended, the rewards and scores are the ended game's,
            and the observation is the first of the new game.

        Example:
            ```python
            from echt_spitze.envs import GameBatch

            games = GameBatch(8, sheet="mini")
            now = games.reset(seed=0)
            now = games.step(now.action_mask.argmax(axis=1))
            assert (now.seat == 1).all()
            ```
        """
        games, moves = self._core.started(), as_actions(actions, self.games)
        all_legal = _count_allowed(self._legal, moves) == self.games
        self._replaced = None if all_legal else self._core.make_legal(games.rows, moves)
        now, sheet_rules = self._reused or self._arrays(), self._setup.sheet_rules
        stepped = self._stepped_sheets = np.empty(self.games, np.int64)
        weights, start = games.cumulative_weights, games.start_position

        def step_part(part: slice) -> None:
            own = games.states[part], games.deals[part], moves[part], stepped[part]
            results = now.seat[part], now.rewards[part], now.terminated[part], now.scores[part]
            _step(sheet_rules, self._reward, weights, start, *own, *results)
            self._observe(now, part, is_blank=not self._reused)

        in_parts(step_part, self.games, self._threads)
        return now

    def sample(self) -> Ints:
        """Draw a random legal action for each game. The seed of `reset` fixes these draws too.

        Returns:
            An int64 array with one action for each game.

        Example:
            ```python
            from echt_spitze.envs import GameBatch

            games = GameBatch(8, sheet="mini")
            now = games.reset(seed=0)
            assert now.action_mask[range(8), games.sample()].all()
            ```
        """
        actions = np.empty(len(self._core.started().rows), np.int64)
        _sample(self._legal, self._core.keys, actions)
        return actions

    def state_dict(self) -> dict[str, Any]:
        """Return the games in progress and all that they will draw, as numbers, text and arrays.

        Returns:
            A state for `load_state_dict`, which an algorithm can put into its own `state_dict`.

        Example:
            ```python
            from echt_spitze.envs import GameBatch

            games, resumed = GameBatch(8, sheet="mini"), GameBatch(8, sheet="mini")
            games.reset(seed=0)
            now = games.step(games.sample())
            again = resumed.load_state_dict(games.state_dict())
            assert (again.observation == now.observation).all()
            ```
        """
        games = self._games
        state = {"format": 1, "games": self._identity(), "weights": games.cumulative_weights.copy()}
        if not self._core.is_started:
            return state
        state |= {"deals": games.deals.copy(), "keys": self._core.keys.copy()}
        return state | store_states(games.states) | {"start": store_states(games.start_position)}

    def load_state_dict(self, state: Mapping[str, Any]) -> Step | None:
        """Resume the games of a batch with the same size, sheets and players.

        Args:
            state: What that batch's `state_dict` returned.

        Returns:
            The `Step` that awaits actions, with rewards of 0, or None if the batch was never reset.
        """
        games, core = self._games, self._core
        if not isinstance(state, Mapping) or state.get("format") != 1:
            raise InputError("this is not a GameBatch's state, or one of a newer release")
        if state["games"] != self._identity():
            raise InputError(f"this state is not that of {self.games} games on {self._setup}")
        weights = np.array(state["weights"], np.float64).reshape(games.cumulative_weights.shape)
        if is_started := "deals" in state:
            states, start = (restore_states(self._setup, each) for each in (state, state["start"]))
            games.states[:], games.deals[:], core.keys[:] = states, state["deals"], state["keys"]
            games.start_position = start
        games.cumulative_weights, core.is_started = weights, is_started
        return self._first_step() if is_started else None

    def _identity(self) -> str:
        return f"{self.games} of {self._setup.digest.hex()}"

    def _first_step(self) -> Step:
        states, now = self._games.states, self._reused or self._arrays()
        self._stepped_sheets = self._replaced = None
        now.rewards[:], now.terminated[:] = 0, False
        now.seat[:], now.scores[:] = states["seat"], states["scores"][:, : self.players]
        self._observe(now, slice(None), is_blank=True)
        return now

    def _position_in(self, observation: Any) -> States:
        positions, _ = decode(self._setup, observation)
        if len(positions) != 1:
            raise InputError(f"start must be one observation, not {len(positions)}")
        if positions["phase"][0] == OVER:
            raise InputError("start shows a game that is over")
        return positions

    def _arrays(self) -> Step:
        return Step(
            observation=np.empty((self.games, self._core.size), np.int8),
            action_mask=np.empty((self.games, ACTIONS), np.int8),
            seat=np.empty(self.games, np.int64),
            rewards=np.empty((self.games, self.players), np.float32),
            terminated=np.empty(self.games, np.bool_),
            scores=np.empty((self.games, self.players), np.int32),
        )

    def _observe(self, now: Step, part: slice, is_blank: bool) -> None:
        """Write the observations and masks of the games in `part`.

        The entries that show the sheet are written only into an array still blank, or for a
        game that has just started on a pool. Elsewhere they are already right.
        """
        states, observations = self._games.states[part], now.observation[part]
        sheet_rules = self._setup.sheet_rules
        if is_blank or len(sheet_rules) > 1:
            blanks = printed(self._setup, self._core.size)
            _copy_sheets(blanks, states, is_blank | now.terminated[part], observations)
        _encode(sheet_rules, states, observations, now.action_mask[part], self._legal[part])


@kernel
def _count_allowed(legal: Ints, actions: Ints) -> int:
    allowed = 0
    for game, action in enumerate(actions):
        allowed += is_among(legal[game, 0], legal[game, 1], action)
    return allowed


@kernel
def _sample(legal: Ints, keys: Ints, actions: Ints) -> None:
    for game in range(len(actions)):
        actions[game] = random_among(legal[game, 0], legal[game, 1], keys, game)


@kernel
def _encode(
    sheet_rules: SheetRules, states: States, observations: Bits, masks: Bits, legal: Ints
) -> None:
    for game in range(len(states)):
        state = states[game]
        first, bits = encode(
            sheet_rules[state.sheet], state, state.seat, observations[game], masks[game]
        )
        legal[game, 0], legal[game, 1] = first, bits


@kernel
def _copy_sheets(blanks: Bits, states: States, wanted: Bools, observations: Bits) -> None:
    for row in range(len(states)):
        if wanted[row]:
            blank, observation = blanks[states[row].sheet], observations[row]
            for index in range(len(blank)):
                observation[index] = blank[index]


@kernel
def _step(
    sheet_rules: SheetRules,
    reward: int,
    cumulative_weights: Floats,
    start_position: States,
    states: States,
    deals: Ints,
    actions: Ints,
    sheets: Ints,
    seats: Ints,
    rewards: Floats,
    terminated: Bools,
    scores: Ints,
) -> None:
    for game in range(len(states)):
        step_and_restart(
            sheet_rules,
            reward,
            cumulative_weights,
            start_position,
            NO_SCRIPT,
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
