"""Ten small games, each with a fault to plant in it."""
