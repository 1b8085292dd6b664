"""Whole games for TRL's `GRPOTrainer`, in which the model makes each move by calling a tool.

    from datasets import Dataset
    from trl import GRPOConfig, GRPOTrainer

    from examples.trl_environment import EchtSpitze, problems

    GRPOTrainer(
        model=MODEL_THAT_CALLS_TOOLS,
        args=GRPOConfig(max_completion_length=16_384),  # It counts all turns of a game.
        train_dataset=Dataset.from_list(problems(10_000)),
        environment_factory=EchtSpitze,
    ).train()

This follows the source of TRL 1.21. Run as a script, it needs no TRL, and makes the trainer's calls
with random moves in place of a model's.
"""

import random
import statistics

import gymnasium

TASK = "Play this game to its end. Make each move by calling the tool `play`.\n\n"


def problems(count):
    """Return the rows of a dataset. All rollouts of a row get its seed, and so the same dice."""
    return [{"prompt": [{"role": "user", "content": TASK}], "seed": seed} for seed in range(count)]


class EchtSpitze:
    """TRL offers the model every public method as a tool, except `reset` and `get_reward`."""

    def __init__(self):
        self._env = gymnasium.make(
            "echt_spitze.envs:EchtSpitzeText-v0", sheet="mini@0-999", players=1, reward="regret"
        )

    def reset(self, seed, **_other_columns):
        """Start a game. TRL appends the result to the row's prompt."""
        prompt, _ = self._env.reset(seed=seed)
        self._total, self._is_over = 0.0, False
        return without_request(prompt)

    def play(self, move: str) -> str:
        """Make one move. Anything but a legal move ends the game with the worst result.

        Args:
            move: One of the legal moves, as it is listed.

        Returns:
            The next position, and its legal moves.
        """
        if self._is_over:
            return "The game is over."
        prompt, reward, self._is_over, _, _ = self._env.step(str(move))
        self._total += reward
        return without_request(prompt[prompt.index("POSITION") :])  # The rules were given once.

    def get_reward(self):
        """Return minus the game's regret. A model that stopped early has given up."""
        self.play("")
        return self._total


def without_request(prompt):
    """Drop the request for a line `Answer: MOVE`, since a move is a tool call here."""
    return prompt.partition("\n\nChoose one legal move")[0]


if __name__ == "__main__":
    game, rng, rewards = EchtSpitze(), random.Random(0), []
    for row in problems(10):
        shown = game.reset(**row)
        while moves := shown.partition("LEGAL MOVES\n")[2].splitlines():
            shown = game.play(move=rng.choice(moves))
        rewards.append(game.get_reward())
    print(f"mean reward of random moves: {statistics.mean(rewards):.1f}")
