"""A verifier for rulebooks."""
