"""Check a config's `settings` against the `Settings` model of its learner."""

from dataclasses import replace
from itertools import takewhile
from typing import Any, get_args, get_origin

from ...formats.documents import Document
from ...formats.schema import Model, guess_types, validate
from ..learners.subclasses import is_built_in
from .files import shipped_configs
from .model import Config


def check_settings(learner: Any, document: Document, defaults: dict[str, Any]) -> Model:
    """Return the learner's `Settings`, filled from the config and then from `defaults`.

    A subclass's own defaults win over a shipped config, which was written without it in mind.
    """
    model = learner.Settings
    settings = {key: value for key, value in defaults.items() if key in model.model_fields}
    own = takewhile(lambda cls: not is_built_in(cls), model.__mro__)
    restated = {key for cls in own for key in cls.__annotations__}
    for key, value in document.data["settings"].items():
        origin = document.origin(("settings", key))
        if not (key in restated and origin.is_supplied and origin.source in shipped_configs()):
            settings[key] = guess_types(value) if _needs_yaml_types(model, key) else value
    return validate(model, replace(document, data={"settings": settings}), ("settings",))


def _needs_yaml_types(model: type[Model], key: str) -> bool:
    """Return whether a setting is declared with a plain type, such as `int`, that is not text.

    Our own fields parse the user's text themselves. A subclass's `n: int` would refuse `1e3`.
    """
    field = model.model_fields.get(key)
    if field is None or field.metadata:
        return False
    is_dict = get_origin(field.annotation) is dict  # Only its values count.
    return str not in (field.annotation, *get_args(field.annotation)[is_dict:])


def refuse_ignored_keys(
    ignored: dict[str, str], config: Config, settings: Model, document: Document
) -> None:
    """Refuse a key that the learner would ignore, if the user changed it from its default.

    `ignored` maps each such dotted key to the reason. Values from shipped and stored configs are
    never refused, so a stored run always resumes.
    """
    values = config.model_dump() | {"settings": settings.model_dump()}
    defaults = Config().model_dump() | {"settings": type(settings).model_construct().model_dump()}
    defaults["env"]["reward"] = config.default_reward
    for key, reason in ignored.items():
        place = tuple(key.split("."))
        if document.get(place) is None or document.origin(place).is_supplied:
            continue
        if Document(values, "values").get(place) != Document(defaults, "defaults").get(place):
            raise document.error(place, f"this would have no effect: {reason}")
