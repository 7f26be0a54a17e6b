"""Surfaces: which of a survey's photos overlap, and which of their findings are one defect.

Start with `placement.place_photos`, and then `defects.group_findings`. docs/surfaces.md gives the method.
"""
