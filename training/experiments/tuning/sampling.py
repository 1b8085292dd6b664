"""Choose the values of each trial with Optuna, and the results below which it is pruned.

Each draw is from a new study that is built from the trials' records. The records are therefore the
only state, and a resumed search makes the same choices as an unbroken one.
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

from ....agents.threads import torch_threads
from ....networks.torch_scope import torch_scope
from .records import Dimension, Trial, TuningManifest

RANDOM_TRIALS = 6  # Trials drawn at random before the sampler takes over.
UNPRUNED_TRIALS = 3  # Trials that must finish before any is pruned.
_REDRAWS = 100  # The most draws in search of untried values.
# The sampler lists every whole number of a range. A wider range is drawn as fractions, and rounded.
_MOST_LISTED = 10_000


def next_values(manifest: TuningManifest, trials: Sequence[Trial]) -> dict[str, Any]:
    """Return the values for a new trial. They repeat old ones only if no others can be found."""
    seed, results = len(trials), _final_results(manifest, trials)
    study = _study(_frozen(manifest, trial, results.get(trial.number)) for trial in trials)
    study.sampler = optuna.samplers.GPSampler(n_startup_trials=RANDOM_TRIALS, seed=seed)
    at_random, tried = optuna.samplers.RandomSampler(seed), [trial.values for trial in trials]
    for _ in range(_REDRAWS):
        with torch_scope(), torch_threads(1):  # The sampler fits its Gaussian process in PyTorch.
            drawn = study.ask(_distributions(manifest)).params
        values = {key: _value(each, drawn[key]) for key, each in manifest.dimensions.items()}
        if values not in tried:
            break
        study.sampler = at_random
    return values


def pruning_bars(
    manifest: TuningManifest, trials: Sequence[Trial], checks: int
) -> dict[int, float]:
    """Return the median of the finished trials at each check at which a new one may be pruned.

    `checks` is the number of checks in one run. The first half of a trial's first run is never
    pruned, because a slow start says little about the end.
    """
    finished = [trial for trial in _fairly_finished(trials) if trial.same_as is None]
    if len(finished) < UNPRUNED_TRIALS:
        return {}
    by_check = {
        check: [trial.checks[check] for trial in finished if check in trial.checks]
        for check in range(-(-checks // 2), checks * len(manifest.seeds))
    }
    return {check: median(results) for check, results in by_check.items() if results}


def _fairly_finished(trials: Sequence[Trial]) -> list[Trial]:
    """Return the trials that finished within the budget, or if none did, all that finished."""
    finished = [trial for trial in trials if trial.status == "finished"]
    return [trial for trial in finished if not trial.over_budget] or finished


def _final_results(manifest: TuningManifest, trials: Sequence[Trial]) -> dict[int, float]:
    """Return the result that the sampler is told for each ended trial, by number.

    The sampler must also learn from trials that did not finish, or it would try them again. A
    pruned trial is credited with what the finished trials typically gained after the same check.
    One that failed or overran gets the worst result of all.
    """
    finished = _fairly_finished(trials)
    results = {trial.number: trial.figures[manifest.metric] for trial in finished}
    for trial in trials:
        if trial.status == "pruned":
            last = max(trial.checks)
            gains = [results[t.number] - t.checks[last] for t in finished if last in t.checks]
            results[trial.number] = trial.checks[last] + median(gains or [0])
    ended = (trial.number for trial in trials if trial.status != "running" and results)
    return dict.fromkeys(ended, min(results.values(), default=0)) | results


def _study(trials: Iterable[FrozenTrial]) -> optuna.Study:
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.WARNING)  # Optuna would announce each new study.
    try:
        study = optuna.create_study(direction="maximize")
    finally:
        optuna.logging.set_verbosity(verbosity)
    study.add_trials(trials)
    return study


def _frozen(manifest: TuningManifest, trial: Trial, result: float | None) -> FrozenTrial:
    """Return a trial in Optuna's form. A trial without a result counts as running."""
    params = {
        key: each.choices.index(trial.values[key]) if each.choices else trial.values[key]
        for key, each in manifest.dimensions.items()
    }
    state = TrialState.RUNNING if result is None else TrialState.COMPLETE
    distributions = _distributions(manifest)
    return optuna.trial.create_trial(
        state=state, value=result, params=params, distributions=distributions
    )


def _distributions(manifest: TuningManifest) -> dict[str, BaseDistribution]:
    return {key: _distribution(each) for key, each in manifest.dimensions.items()}


def _distribution(dimension: Dimension) -> BaseDistribution:
    """Return Optuna's distribution. Choices become indices, since it takes no lists as values."""
    choices, low, high, log = dimension
    if choices:
        return CategoricalDistribution(range(len(choices)))
    is_listed = _is_whole(dimension) and high - low <= _MOST_LISTED
    return (IntDistribution if is_listed else FloatDistribution)(low, high, log=log)


def _value(dimension: Dimension, drawn: Any) -> Any:
    choices, low, high, _ = dimension
    if choices:
        return choices[drawn]
    return min(max(round(drawn), low), high) if _is_whole(dimension) else drawn


def _is_whole(dimension: Dimension) -> bool:
    return isinstance(dimension.low, int) and isinstance(dimension.high, int)
