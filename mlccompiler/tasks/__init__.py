"""Labelled recordings, arranged as the question that each tree must answer."""
