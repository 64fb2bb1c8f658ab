"""Markdown to syntax tree to checked model. Private."""
