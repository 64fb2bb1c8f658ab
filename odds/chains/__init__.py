"""Processes as Markov chains: state graphs, waits, best play and export. Private."""
