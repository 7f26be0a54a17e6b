"""A module for each tool's label format."""
