"""From bytes to text."""

import re

from bs4 import UnicodeDammit

from ldlkit._support.names import option

_WORD_BEYOND_ASCII = re.compile(r"[^\x00-\x7f][^\s,;|\"]{0,20}")


def decode(content: bytes, encoding: str | None) -> tuple[str, list[str]]:
    """The text, and a note if its encoding had to be assumed."""
    if encoding:
        try:
            return content.decode(encoding).removeprefix("\ufeff"), []
        except UnicodeError as error:
            raise ValueError(f"It is not text in {encoding} ({error}).") from None
    decoded = UnicodeDammit(content, user_encodings=["utf-8", "cp1252"])
    text, assumed = decoded.unicode_markup or "", decoded.original_encoding or "utf-8"
    if assumed.startswith("utf") or not (found := _WORD_BEYOND_ASCII.search(text)):
        return text, []
    _refuse_mixed(content)
    word = re.split(r"[\s,;|\"]", text[max(found.start() - 20, 0) : found.end()])[-1]
    return text, [
        f"Assumed the encoding {'Windows-1252' if assumed == 'cp1252' else assumed}, as it is "
        f"not UTF-8. If {word!r} looks wrong, name another with {option('encoding')}."
    ]


def _refuse_mixed(content: bytes) -> None:
    """In any other encoding, a line is seldom valid UTF-8 too."""
    is_utf8 = {
        number: "\ufffd" not in line.decode(errors="replace")
        for number, line in enumerate(content.splitlines(), 1)
        if not line.isascii()
    }
    if 5 * sum(is_utf8.values()) > len(is_utf8):
        raise ValueError(
            f"It is partly in UTF-8, but line {min(is_utf8, key=is_utf8.__getitem__)} is not. "
            f"Save all of it as UTF-8, or name its encoding with {option('encoding')}."
        )
