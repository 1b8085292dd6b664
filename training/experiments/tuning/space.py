"""Read a tuning file, and check its whole search space before any training."""

import random
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from ....formats.documents import Place
from ....formats.errors import InputError, brief, is_users
from ....formats.names import shipped
from ....formats.schema import guess_types, validate
from ....formats.shared_code import code_hashes
from ....game.sheets.families import VALID
from ....game.sheets.names import Generated
from ....game.sheets.pool import Pool
from ...config.resolving import ResolvedConfig
from ...config.splits import has_test_sheets
from ...runs.first_files import Files
from ..benchmark.config import FIRST_SEED
from ..configs import PATH_KEYS, Change, ConfigReader, refuse_scheduler_in_file, without_root
from ..identity import dotted, fingerprint, source_stamp
from ..inputs import InputCopier, yaml_text
from .config import MAX_CHOICES, MAX_KEYS, SEEDS_ARE_LOW, Range, TuningConfig
from .records import RERUN_CONFIG, Dimension, TuningManifest

# The keys of the training config that must be equal for trials to be comparable.
_SAME_FOR_ALL = ("seed", "steps", "seconds", "clock", "threads", "checks", "env.players", "format")
# The defaults of a trial. Checks cost time, so it has only four.
_TRIAL_DEFAULTS = {"threads": 1, "clock": "cpu", "checks.count": 4}
_COMPANIONS = 30  # Combinations of the other keys to try before a value is refused.
_HOW_TO_SEARCH = "a list of values such as [1, 2, 4], or a range such as {low: 1, high: 4}"


class SearchSpace:
    """A checked tuning file, which makes the training config for any searched values."""

    def __init__(self, reader: ConfigReader) -> None:
        self.reader, self.document = reader, reader.document
        refuse_scheduler_in_file(self.document)
        self.config = config = validate(TuningConfig, self.document)
        self._fixed = list(reader.changes(config.overrides, ("overrides",)))
        self._base = reader.changed(reader.base(config.config, ("config",)), self._fixed)
        self._places: dict[str, Place] = {}
        self._typed = typed = self._typed_dimensions()
        self._first_values = {key: each.extremes[0] for key, each in typed.items()}
        self._first_values, plain = self._valid({}, self.plain_config)
        self._trial_defaults = self._defaults_for_trials(plain)
        self.first = self.trial_config(self._first_values)
        self.checks = self.first.config.checks.count
        self._require_no_test_data(self.first)
        self._probes = {key: self._probe(key, each) for key, each in typed.items()}
        self.dimensions = {key: self._as_read(key, each) for key, each in typed.items()}

    def trial_config(self, values: Mapping[str, Any]) -> ResolvedConfig:
        """Return the config that a trial with these values is trained from."""
        return self._resolve(values, self._trial_defaults)

    def plain_config(self, values: Mapping[str, Any]) -> ResolvedConfig:
        return self._resolve(values, {})

    def manifest(self) -> TuningManifest:
        """Return what a folder stores about this search."""
        first, probes = self.first, [each for own in self._probes.values() for each in own]
        seeds = self.config.seeds or [first.config.seed]
        identity = {k: v for k, v in fingerprint(first).items() if k not in self.dimensions}
        identity |= {"seeds": seeds, "prune": self.config.prune}
        for key, dimension in self.dimensions.items():
            pairs = zip(self._probes[key], dimension.extremes, strict=True)
            values = [fingerprint(resolved).get(key, value) for resolved, value in pairs]
            scale = "log" if dimension.log else "linear"
            identity[f"search.{key}"] = values if dimension.choices else [*values, scale]
        code = (name for resolved in probes for name in resolved.needed_code())
        return TuningManifest(
            identity=identity,
            code={**code_hashes(code)},
            source=source_stamp(),
            dimensions={key: _without_roots(each) for key, each in self.dimensions.items()},
            metric="score" if first.setup.players == 1 else "margin",
            scored_on=first.checks_setup.source.name,
            seeds=seeds,
            trials=self.config.trials,
            workers=self.config.workers,
        )

    def files_to_hand_on(self) -> Files:
        """Return copies of the user's files, followed by a tuning file that reruns the search."""
        copier, searched = InputCopier(self.reader), {}
        for key, (choices, low, high, log) in self._typed.items():
            searched[key] = choices or {"low": low, "high": high, "log": log}
            if choices and key in PATH_KEYS:
                searched[key] = [copier.name(v, PATH_KEYS[key], self._places[key]) for v in choices]
        data = self.config.model_dump(exclude={"workers", "scheduler"}, exclude_none=True)
        data["config"] = copier.config(self.config.config, ("config",))
        data |= {"overrides": copier.changes(self._fixed), "search": searched}
        return copier.files | {RERUN_CONFIG: yaml_text(data)}

    def is_given(self, key: str) -> bool:
        """Return whether the user set a key of the training config."""
        return key in self._base.users_keys

    def _valid(
        self, fixed: dict[str, Any], resolve: Callable[[dict[str, Any]], ResolvedConfig]
    ) -> tuple[dict[str, Any], ResolvedConfig]:
        """Return valid values that include `fixed`, and their config, or raise the first error.

        A value may be invalid only beside certain values of other keys, so several are tried.
        """
        draw, errors = random.Random(0).choice, []
        others = [
            self._first_values,
            *({k: draw(d.extremes) for k, d in self._typed.items()} for _ in range(_COMPANIONS)),
        ]
        for values in {repr(each | fixed): each | fixed for each in others}.values():
            try:
                return values, resolve(values)
            except InputError as error:
                if is_users(error):
                    raise
                errors.append(error)
        raise errors[0]

    def _resolve(self, values: Mapping[str, Any], overrides: Mapping[str, Any]) -> ResolvedConfig:
        changes = [Change(key, value, self._places[key]) for key, value in values.items()]
        return self.reader.changed(self._base, changes).resolve(overrides)

    def _typed_dimensions(self) -> dict[str, Dimension]:
        """Return each searched key's values as the user wrote them, and note where in the file."""
        found = {}
        for change in self._searched(self.config.search, ("search",)):
            key, value, place = change
            if change.is_inside(_SAME_FOR_ALL):
                cause = "this must be the same for every trial; set it under overrides"
                raise self.document.error(place, cause)
            if key in found:
                raise self.document.error(place, "this key is searched twice")
            if isinstance(value, dict):
                found[key] = Dimension(**dict(validate(Range, self.document, place)))
            elif isinstance(value, list) and 1 <= len(value) <= MAX_CHOICES:
                found[key] = Dimension(choices=value)
            elif isinstance(value, list) and value:
                raise self.document.error(place, f"the limit is {MAX_CHOICES} values")
            else:
                raise self.document.error(place, f"must be {_HOW_TO_SEARCH}, not {brief(value)}")
            self._places[key] = place
        if len(found) > MAX_KEYS:
            raise self.document.error(("search",), f"the limit is {MAX_KEYS} keys")
        return found

    def _searched(
        self, section: dict[str, Any], place: Place, prefix: str = ""
    ) -> Iterator[Change]:
        """Yield each key under `search`. A dict is a section unless it has the keys of a range."""
        for key, value in section.items():
            if isinstance(value, dict) and value and not value.keys() & Range.model_fields.keys():
                yield from self._searched(value, (*place, key), f"{prefix}{key}.")
            else:
                yield Change(prefix + key, value, (*place, key))

    def _defaults_for_trials(self, plain: ResolvedConfig) -> dict[str, Any]:
        """Return the values that make all trials play the same validation games."""
        defaults: dict[str, Any] = dict(_TRIAL_DEFAULTS)
        if "opponent" in self._places:
            defaults["checks.opponent"] = shipped("greedy")
        setup = plain.setup
        parts = Pool.of(setup.source).parts
        families = [part.family for part in parts if isinstance(part, Generated)]
        if setup.is_pool and len(families) == len(parts):
            defaults["checks.sheet"] = [shipped(f"{f}@{VALID}") for f in dict.fromkeys(families)]
        return {key: value for key, value in defaults.items() if key not in self._base.keys}

    def _require_no_test_data(self, resolved: ResolvedConfig) -> None:
        base = self._base.document
        if has_test_sheets(resolved.setup.source):
            raise base.error(("env", "sheet"), "nothing may be tuned on test sheets")
        if not self.config.seeds and resolved.config.seed >= FIRST_SEED:
            raise base.error(("seed",), SEEDS_ARE_LOW)

    def _probe(self, key: str, dimension: Dimension) -> list[ResolvedConfig]:
        """Check the config with each choice, or with both ends of the range, of one key."""
        probes = [self._valid({key: v}, self.trial_config)[1] for v in dimension.extremes]
        for resolved in probes:
            self._require_no_test_data(resolved)
            if resolved.checks_setup != self.first.checks_setup:
                cause = "these values would be scored on different sheets; set checks.sheet"
                raise self.document.error(self._places[key], cause)
        return probes

    def _as_read(self, key: str, typed: Dimension) -> Dimension:
        """Return a dimension whose numbers have the types that the training config gives them."""
        values, place = [], self._places[key]
        for resolved, value in zip(self._probes[key], typed.extremes, strict=True):
            read = dotted(resolved.config.model_dump(mode="json")).get(key)
            values.append(read if isinstance(read, int | float) else guess_types(value))
        if typed.choices:
            if any(value in values[:index] for index, value in enumerate(values)):
                raise self.document.error(place, "a value is repeated")
            return Dimension(choices=values)
        low, high = values
        if not all(type(value) in (int, float) for value in values):
            raise self.document.error(place, "only numbers have a range; list the values to try")
        if low >= high:
            raise self.document.error(place, f"low must be below high, not {low} and {high}")
        if typed.log and low <= 0:
            raise self.document.error(place, f"with log: true, low must be above 0, not {low}")
        return typed._replace(low=low, high=high)


def _without_roots(dimension: Dimension) -> Dimension:
    """Return a dimension whose absolute paths are cut short, and are still distinct."""
    short = without_root(dimension.choices)
    if short and any(short.count(each) > 1 for each in short):
        short = [f"{each} ({place + 1})" for place, each in enumerate(short)]
    return dimension._replace(choices=short)
