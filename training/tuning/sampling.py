"""Optuna chooses the values of each trial, and which trials to stop early.

Each question is put to a new study that is built from the trials' records. The records are
therefore the only state, and a resumed search makes the same choices as an unbroken one.
"""

from collections.abc import Iterable, Sequence
from typing import Any

import optuna
from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)
from optuna.trial import FrozenTrial, TrialState

from .records import Dimension, Trial, TuningPlan

RANDOM_TRIALS = 6  # The sampler draws at random until this many trials have ended.
UNPRUNED_TRIALS = 3  # No trial is pruned until this many have finished.
_REDRAWS = 100  # Values that were tried before are drawn again at most this many times.
# A failed trial counts as pruned before any check, so that the sampler avoids such values.
_STATES = {
    "running": TrialState.RUNNING,
    "finished": TrialState.COMPLETE,
    "pruned": TrialState.PRUNED,
    "failed": TrialState.PRUNED,
}


def next_values(plan: TuningPlan, trials: Sequence[Trial]) -> dict[str, Any]:
    """Return the values for a new trial. They repeat old ones only if no others can be found."""
    seed = len(trials)
    study = _study(plan, trials)
    study.sampler = optuna.samplers.TPESampler(n_startup_trials=RANDOM_TRIALS, seed=seed)
    at_random, tried = optuna.samplers.RandomSampler(seed), [trial.values for trial in trials]
    for _ in range(_REDRAWS):
        drawn = study.ask(_distributions(plan)).params
        values = {
            key: each.choices[drawn[key]] if each.choices else drawn[key]
            for key, each in plan.dimensions.items()
        }
        if values not in tried:
            break
        study.sampler = at_random
    return values


def should_prune(plan: TuningPlan, trial: Trial, trials: Iterable[Trial], checks: int) -> bool:
    """Return whether a trial is below the median of the finished trials at the same check.

    `checks` is the number of checks in one run. The first half of a trial's first run is never
    pruned, because a slow start says little about the end.
    """
    pruner = optuna.pruners.MedianPruner(UNPRUNED_TRIALS, n_warmup_steps=-(-checks // 2))
    finished = (each for each in trials if each.status == "finished")
    return pruner.prune(_study(plan, finished), _frozen(plan, trial))


def _study(plan: TuningPlan, trials: Iterable[Trial]) -> optuna.Study:
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.WARNING)  # Optuna would announce each new study.
    try:
        study = optuna.create_study(direction="maximize")
    finally:
        optuna.logging.set_verbosity(verbosity)
    study.add_trials(_frozen(plan, trial) for trial in trials)
    return study


def _frozen(plan: TuningPlan, trial: Trial) -> FrozenTrial:
    params = {
        key: each.choices.index(trial.values[key]) if each.choices else trial.values[key]
        for key, each in plan.dimensions.items()
    }
    return optuna.trial.create_trial(
        state=_STATES[trial.status],
        value=trial.figures[plan.metric] if trial.status == "finished" else None,
        params=params,
        distributions=_distributions(plan),
        intermediate_values={} if trial.status == "failed" else trial.checks,
    )


def _distributions(plan: TuningPlan) -> dict[str, BaseDistribution]:
    return {key: _distribution(each) for key, each in plan.dimensions.items()}


def _distribution(dimension: Dimension) -> BaseDistribution:
    """Choices are given to Optuna by their positions, because it does not take lists as values."""
    choices, low, high, log = dimension
    if choices:
        return CategoricalDistribution(range(len(choices)))
    is_whole = isinstance(low, int) and isinstance(high, int)
    return (IntDistribution if is_whole else FloatDistribution)(low, high, log=log)
