"""Placing overlapping photos on one plane. docs/surfaces.md gives the method.

`features` and `candidates` choose the pairs to try, `links` matches a pair and has `overlap` check its
pixels, and `plane` refines all the links together. Nothing here knows of a survey.
"""
