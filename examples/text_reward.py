"""A reward function for a language model's replies to our one-move problems.

    echt-spitze positions --sheet mini@0-99 --players 1 --out problems.jsonl
    python examples/text_reward.py problems.jsonl

`reward` has the form that trainers such as TRL's `GRPOTrainer` call. It gets the completions, and
each other column of the dataset as a keyword argument. Run as a script, this file scores random
legal replies in place of a model's.
"""

import json
import random
import statistics
import sys
from pathlib import Path

from echt_spitze.envs import text

PENALTY = 1.0  # How far an unreadable reply scores below the worst legal move.


def reward(completions, moves, values, **_other_columns):
    """Return minus the regret of each completion's move, so that a best move gets 0."""
    rewards = []
    for completion, names, value_of in zip(completions, moves, values, strict=True):
        reply = completion if isinstance(completion, str) else completion[-1]["content"]
        # A dataset library may pad `values` with other problems' moves, so only `names` are read.
        legal = [value_of[name] for name in names]
        move = text.find_move(reply, names)
        value = min(legal) - PENALTY if move is None else value_of[move]
        rewards.append(value - max(legal))
    return rewards


if __name__ == "__main__":
    problems = [json.loads(line) for line in Path(sys.argv[1]).read_text().splitlines()]
    columns = {key: [problem[key] for problem in problems] for key in problems[0]}
    rng = random.Random(0)
    replies = [f"Answer: {rng.choice(names)}" for names in columns["moves"]]
    print(f"mean reward of random moves: {statistics.mean(reward(replies, **columns)):.2f}")
