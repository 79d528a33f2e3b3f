import sys
import sysconfig
from functools import cache

_LIBRARY_FOLDERS = tuple(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib"))


@cache
def is_library(module: str) -> bool:
    """Whether an imported module is installed, rather than code that the user is working on."""
    package = module.partition(".")[0]
    file = getattr(sys.modules.get(module), "__file__", None) or ""
    return package != "__main__" and (
        package in {"ldlkit", *sys.stdlib_module_names}
        or file.startswith(_LIBRARY_FOLDERS)
        or "site-packages" in file
    )
