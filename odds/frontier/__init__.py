"""Chains too large for fractions: built a frontier at a time in arrays, and solved to proved bounds."""
