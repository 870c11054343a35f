"""Name and measure leaves: `Library`, `measure` and `segment`. Each is loaded when it is first used."""

from importlib import import_module
from typing import TYPE_CHECKING

from leafid.core import errors
from leafid.core.caches import ensure_caches
from leafid.core.errors import InputError, LeafidError, NoLeafError

if TYPE_CHECKING:
    from leafid.core.records import Reference
    from leafid.python_api.library import Library
    from leafid.python_api.measuring import measure, segment
    from leafid.service.identify.answers import Answer
    from leafid.service.intake.report import ImportReport

__version__ = "0.1.0"
__all__ = [
    "Answer",
    "ImportReport",
    "InputError",
    "LeafidError",
    "Library",
    "NoLeafError",
    "Reference",
    "errors",
    "measure",
    "segment",
]

_MODULES = {
    "Answer": "service.identify.answers",
    "ImportReport": "service.intake.report",
    "Library": "python_api.library",
    "Reference": "core.records",
    "measure": "python_api.measuring",
    "segment": "python_api.measuring",
}

ensure_caches()

if not TYPE_CHECKING:  # a type checker would accept any name

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module 'leafid' has no attribute {name!r}")
        return getattr(import_module(f"leafid.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
