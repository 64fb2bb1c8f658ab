"""One module a check. Private."""
