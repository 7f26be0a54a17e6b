"""Labels: reading them from other tools, the dataset that holds them, and checking it."""
