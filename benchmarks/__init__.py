"""Measurements of `odds`. They are not part of the installed package."""
