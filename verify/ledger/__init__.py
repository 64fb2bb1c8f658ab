"""The ledger: what must be so, the procedure that gives each a verdict, and the cache of verdicts. Private."""
