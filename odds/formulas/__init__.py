"""Closed forms. `results` is light; the other modules bring in sympy, and load only when asked for."""
