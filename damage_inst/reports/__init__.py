"""What an inspector hands in: the page, the tables and the drawings."""
