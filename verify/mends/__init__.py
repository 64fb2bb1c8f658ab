"""Changes to one number of a rulebook, and the search for one that mends a finding. Private."""
