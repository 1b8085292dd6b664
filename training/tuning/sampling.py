"""Optuna chooses the values of each trial, and which trials to stop early.

Each question is put to a new study that is built from the trials' records. The records are
therefore the only state, and a resumed search makes the same choices as an unbroken one.
"""

from collections.abc import Iterable, Sequence
from statistics import median
from typing import Any

import optuna
from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)
from optuna.trial import FrozenTrial, TrialState

from ...evaluation.threads import torch_threads
from ...networks.torch_scope import torch_scope
from .records import Dimension, Trial, TuningPlan

RANDOM_TRIALS = 6  # The sampler draws at random until this many trials have ended.
UNPRUNED_TRIALS = 3  # No trial is pruned until this many have finished.
_REDRAWS = 100  # Values that were tried before are drawn again at most this many times.


def next_values(plan: TuningPlan, trials: Sequence[Trial]) -> dict[str, Any]:
    """Return the values for a new trial. They repeat old ones only if no others can be found."""
    seed, results = len(trials), _final_results(plan, trials)
    study = _study(_frozen(plan, trial, results.get(trial.number)) for trial in trials)
    study.sampler = optuna.samplers.GPSampler(n_startup_trials=RANDOM_TRIALS, seed=seed)
    at_random, tried = optuna.samplers.RandomSampler(seed), [trial.values for trial in trials]
    for _ in range(_REDRAWS):
        with torch_scope(), torch_threads(1):  # The sampler fits its Gaussian process in PyTorch.
            drawn = study.ask(_distributions(plan)).params
        values = {
            key: each.choices[drawn[key]] if each.choices else drawn[key]
            for key, each in plan.dimensions.items()
        }
        if values not in tried:
            break
        study.sampler = at_random
    return values


def _final_results(plan: TuningPlan, trials: Sequence[Trial]) -> dict[int, float]:
    """Return the result that the sampler is told for each trial that has ended, by its number.

    The sampler must also learn from trials that did not finish, or it would try them again. A
    pruned trial is credited with what the finished trials typically gained after the same check.
    A failed trial gets the worst result of all.
    """
    finished = [trial for trial in trials if trial.status == "finished"]
    results = {trial.number: trial.figures[plan.metric] for trial in finished}
    for trial in trials:
        if trial.status == "pruned":
            last = max(trial.checks)
            gains = [results[t.number] - t.checks[last] for t in finished if last in t.checks]
            results[trial.number] = trial.checks[last] + median(gains or [0])
    failed = (trial.number for trial in trials if trial.status == "failed" and results)
    return results | dict.fromkeys(failed, min(results.values(), default=0))


def should_prune(plan: TuningPlan, trial: Trial, trials: Iterable[Trial], checks: int) -> bool:
    """Return whether a trial is below the median of the finished trials at the same check.

    `checks` is the number of checks in one run. The first half of a trial's first run is never
    pruned, because a slow start says little about the end.
    """
    pruner = optuna.pruners.MedianPruner(UNPRUNED_TRIALS, n_warmup_steps=-(-checks // 2))
    finished = (each for each in trials if each.status == "finished")
    study = _study(_frozen(plan, each, each.figures[plan.metric]) for each in finished)
    return pruner.prune(study, _frozen(plan, trial, None))


def _study(trials: Iterable[FrozenTrial]) -> optuna.Study:
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.WARNING)  # Optuna would announce each new study.
    try:
        study = optuna.create_study(direction="maximize")
    finally:
        optuna.logging.set_verbosity(verbosity)
    study.add_trials(trials)
    return study


def _frozen(plan: TuningPlan, trial: Trial, result: float | None) -> FrozenTrial:
    """Return a trial in Optuna's form. A trial without a result counts as running."""
    params = {
        key: each.choices.index(trial.values[key]) if each.choices else trial.values[key]
        for key, each in plan.dimensions.items()
    }
    return optuna.trial.create_trial(
        state=TrialState.RUNNING if result is None else TrialState.COMPLETE,
        value=result,
        params=params,
        distributions=_distributions(plan),
        intermediate_values=trial.checks,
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
