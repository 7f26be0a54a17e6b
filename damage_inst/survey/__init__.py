"""The survey: a results folder's store of photos, findings and people's edits, and `inspect`, which fills it.

Start with `folder.open_survey`, `store.Survey` and `edits`. docs/architecture.md explains how they fit.
"""
