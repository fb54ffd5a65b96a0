"""Whole regressions: the canonical form, fitting, and data files."""
