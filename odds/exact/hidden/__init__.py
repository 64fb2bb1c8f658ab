"""Best play where something is hidden: sequence form, checked by a best response for each side."""
