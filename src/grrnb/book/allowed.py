"""Check one value against what its parameter allows."""

import csv
import math
import numbers
import os
import re
import reprlib
from collections.abc import Iterable, Mapping
from contextlib import suppress
from decimal import Decimal
from pathlib import Path
from typing import Any

from grrnb.book.parameters import RANGE, TYPE, Parameter

MAX_ITEMS = 200
MAX_CHARACTERS = 10_000

_OR_A_NUMBER = ", or a number"
_NOUNS = {"float": "a number", "int": "a whole number", "str": "text", "bool": "true or false"}


def checked(parameter: Parameter, value: object) -> Any:
    """`value`, or the text of one, as the parameter's type."""
    kind = TYPE.fullmatch(parameter.type)
    assert kind
    if kind["none"] and (value is None or isinstance(value, str) and value in ("None", "null", "~", "")):
        return None
    if parameter.name == "data" and kind["one"] == "str":
        return _data_file(parameter, value)
    scalar, limits = kind["item"] or kind["one"], parameter.allowed
    allowed = limits if limits.startswith("one of") else f"{_NOUNS[scalar]} {limits}".strip()
    allowed += " (ends excluded)" * limits.startswith("between")
    culprit = value
    try:
        if kind["one"]:
            return _one(scalar, value, limits)
        fewest = min(1, len(parameter.default or []))
        allowed = f"a list of {fewest} to {MAX_ITEMS} values, each {allowed}"
        items = []
        for culprit in _items(value, scalar, fewest):
            items.append(_one(scalar, culprit, limits))
        return items
    except (ValueError, TypeError, ArithmeticError, csv.Error):
        raise ValueError(f"{parameter.name} must be {allowed}, not {_brief(culprit)}") from None


def _items(value: object, scalar: str, fewest: int) -> list[Any]:
    if isinstance(value, str):
        inner = re.sub(r"^\[(.*)\]$|^\((.*)\)$", r"\1\2", value.strip(), flags=re.DOTALL).strip()
        if scalar == "str":
            quote = "'" if inner.startswith("'") else '"'
            value = next(csv.reader([inner], skipinitialspace=True, quotechar=quote))
        else:
            value = inner.removesuffix(",").split("," if "," in inner else None)
    if isinstance(value, Mapping | bytes):
        raise TypeError
    # One more than the limit is enough to refuse, however long the rest.
    source = value if isinstance(value, Iterable) else [value]
    items = [item for item, _ in zip(source, range(MAX_ITEMS + 1), strict=False)]
    if not fewest <= len(items) <= MAX_ITEMS:
        raise ValueError
    return items


def _one(scalar: str, value: object, limits: str) -> Any:
    result = {"float": _float, "int": _int, "str": _text, "bool": _bool}[scalar](value)
    if not limits or _within(result, limits):
        return result
    raise ValueError


def _within(value: Any, limits: str) -> bool:
    if span := RANGE.fullmatch(limits):
        number = Decimal(repr(value))
        low, high = Decimal(span[2]), Decimal(span[3])
        return low <= number <= high if span[1] == "from" else low < number < high
    choices = re.split(r",? or |, ", limits.removeprefix("one of ").removesuffix(_OR_A_NUMBER))
    if not isinstance(value, str):
        return value in map(float, choices)
    return value in choices or limits.endswith(_OR_A_NUMBER) and 0 <= _float(value) < math.inf


def _decimal(value: object) -> Decimal:
    if isinstance(value, bool) or not isinstance(value, str | numbers.Real):
        raise TypeError
    if isinstance(value, numbers.Real):
        return Decimal(int(value) if isinstance(value, numbers.Integral) else float(value))
    # Infinity may come as YAML, Python or the book writes it.
    return Decimal(re.sub(r"""(?i)\.inf|∞|float\(["']inf["']\)""", "inf", value).replace("−", "-"))


def _float(value: object) -> float:
    exact = _decimal(value)
    if exact.is_nan() or exact.is_finite() and math.isinf(exact):
        raise ValueError
    return float(exact) + 0.0  # Minus zero becomes zero.


def _int(value: object) -> int:
    exact = _decimal(value)
    if not abs(exact) < 2**63 or exact != exact.to_integral_value():
        raise ValueError
    return int(exact)


def _text(value: object) -> str:
    if isinstance(value, bool) or not isinstance(value, str | numbers.Real | os.PathLike):
        raise TypeError
    if len(str(value).encode()) > MAX_CHARACTERS:
        raise ValueError
    return str(value)


def _bool(value: object) -> bool:
    word = str(value).lower() if isinstance(value, bool) else _text(value).strip().lower()
    return ("false", "true", "no", "yes", "0", "1").index(word) % 2 == 1


def _data_file(parameter: Parameter, value: object) -> str:
    # The kernel stands in the chapter's folder, so it is given a whole path.
    with suppress(ValueError, TypeError, OSError, RuntimeError):
        if _text(value) == parameter.default == "":
            return ""
        if (path := Path(_text(value)).expanduser().absolute()).is_file():
            return _text(path)
    raise ValueError(f"data must be the path of a file, and there is none at {_brief(value)}")


def _brief(value: object) -> str:
    shortener = reprlib.Repr()
    shortener.maxlevel, shortener.maxstring = 2, 120
    with suppress(ValueError):
        return shortener.repr(os.fspath(value) if isinstance(value, os.PathLike) else value)
    return "a number too long to print"
