"""Questions put to a rulebook, and what comes back. Private."""
