import csv


def comma_list(text: str | None) -> list[str]:
    """The names in a typed list.

    >>> comma_list('a, b,"c, d"')
    ['a', 'b', 'c, d']
    """
    names = next(csv.reader([" ".join(text.splitlines())], skipinitialspace=True)) if text else []
    return [name.strip() for name in names if name.strip()]
