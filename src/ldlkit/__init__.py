"""Label distribution learning: predict how votes, ratings or shares split over labels."""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

__version__ = "0.3.0"

if TYPE_CHECKING:
    from ldlkit.crowd import *  # noqa: F403
    from ldlkit.encoders import *  # noqa: F403
    from ldlkit.estimators import *  # noqa: F403
    from ldlkit.experiments import *  # noqa: F403
    from ldlkit.reports import *  # noqa: F403
    from ldlkit.tables import *  # noqa: F403
    from ldlkit.workflow import *  # noqa: F403

# Names resolve on first use, so that `ldlkit --help` does not wait for scikit-learn.
_MODULES = (
    "datasets",
    "enhancement",
    "incomplete",
    "margins",
    "metrics",
    "plots",
    "reproduction",
    "simplex",
)
_EXPORTING_PACKAGES = (
    "estimators",
    "tables",
    "workflow",
    "crowd",
    "experiments",
    "reports",
    "encoders",
)


def __getattr__(name: str) -> Any:
    if name == "__all__":
        return __dir__()
    if name in _MODULES:
        return import_module(f"ldlkit.{name}")
    # `from ldlkit import tables` asks here first, and must not set off importing everything.
    if not name.startswith("_") and not find_spec(f"ldlkit.{name}"):
        for package in _EXPORTING_PACKAGES:
            module = import_module(f"ldlkit.{package}")
            if name in module.__all__:
                return getattr(module, name)
    raise AttributeError(f"module 'ldlkit' has no attribute {name!r}")


def __dir__() -> list[str]:
    exports = (import_module(f"ldlkit.{package}").__all__ for package in _EXPORTING_PACKAGES)
    return sorted([*_MODULES, *(name for names in exports for name in names)])
