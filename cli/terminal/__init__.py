"""Answers as text for 80 columns."""
