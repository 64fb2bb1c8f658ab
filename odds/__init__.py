"""Exact odds for tabletop games."""
