"""Compares the numbers and dice in a rulebook's prose with those in the blocks beside it."""
