"""`compare`: what has changed between two surveys. Start with `run`; docs/surfaces.md gives the method."""
