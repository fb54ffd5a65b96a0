"""The book's three interactive figures."""

from grrnb.display.style import figure


def risk(nu: float) -> object:
    return figure()[0]


def truncation() -> object:
    return figure()[0]


def distribution(theta: float, nu: float) -> object:
    return figure()[0]
