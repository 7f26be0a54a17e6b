"""Scoring predictions against labels, and the papers' tables."""
