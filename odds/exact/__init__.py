"""Distributions, dice and the evaluator. Private."""
