import importlib
import pkgutil


def import_all(package_name: str) -> None:
    """Import every module below a package, so that each part's decorator enters it."""
    folders = importlib.import_module(package_name).__path__
    for module in pkgutil.walk_packages(folders, f"{package_name}."):
        importlib.import_module(module.name)
