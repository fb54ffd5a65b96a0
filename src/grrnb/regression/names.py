"""Find columns by name, and list names and rows in messages."""

import difflib
from collections.abc import Iterable, Sequence

from grrnb.regression.cells import tidy

Names = str | Iterable[str] | None


def folded(name: object) -> str:
    """Return a name without the letter case and spacing that people vary."""
    return tidy(str(name).replace("_", " ")).casefold()


def listing(items: Sequence[object], most: int = 10) -> str:
    """Join the first few items, quoting text, and count the rest."""
    shown = ", ".join(quoted(item) for item in items[:most])
    return shown if len(items) <= most else f"{shown} and {len(items) - most:,} more"


def quoted(item: object) -> str:
    """Show a name, cell or row label on one short line."""
    if not isinstance(item, str):
        return str(item)
    return repr(str(item) if len(item) <= 60 else item[:57] + "...")


def position(name: object, names: Sequence[str], argument: str, thing: str = "column") -> int:
    """Return the place of `name` in `names`; case and spacing count only to break a tie."""
    wanted = str(name)
    if wanted in names:
        return names.index(wanted)
    key, keys = folded(wanted), [folded(other) for other in names]
    if keys.count(key) == 1:
        return keys.index(key)
    close = difflib.get_close_matches(key, keys, cutoff=0.5)
    nearest = list(dict.fromkeys(n for near in close for n, k in zip(names, keys, strict=True) if k == near))
    hint = f"The nearest names are {listing(nearest)}" if nearest else f"The names are {listing(names, 20)}"
    raise ValueError(f"{argument}: there is no {thing} {quoted(wanted)}. {hint}")


def positions(wanted: Names, names: Sequence[str], argument: str) -> list[int]:
    """Return the places of one name or several, each once."""
    if wanted is None or isinstance(wanted, str):
        wanted = [wanted] if wanted else []
    if not isinstance(wanted, Iterable):
        raise ValueError(f"{argument} must be a column name or a list of them, not {wanted!r:.60}")
    return list(dict.fromkeys(position(name, names, argument) for name in wanted))
