"""From datasets to training samples."""
