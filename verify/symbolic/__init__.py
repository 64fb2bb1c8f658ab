"""The model translated to z3. Private."""
