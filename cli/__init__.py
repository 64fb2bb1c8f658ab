"""The `odds` command and the served page. Private."""
