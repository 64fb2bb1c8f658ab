"""Figures in a rulebook's prose, each marked with the question that it comes from."""

from odds.marked_figures.refreshing import Refresh, StaleFigure, refresh

__all__ = ["Refresh", "StaleFigure", "refresh"]
