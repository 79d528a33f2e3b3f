import pandas as pd

from ldlkit.tables.cells.samples import is_text, some_filled

_IMAGE_PATH = r"(?i)(?!.*://).{1,300}\.(?:jpe?g|png|webp)\s*"


def are_image_paths(cells: pd.Series) -> bool:
    """Whether most of the cells end as an image's name does, and are no addresses."""
    if not is_text(cells) and not isinstance(cells.dtype, pd.CategoricalDtype):
        return False
    some = some_filled(cells).iloc[:50].astype(object).map(str).astype(object)
    return bool(len(some) and some.str.fullmatch(_IMAGE_PATH).mean() > 0.5)
