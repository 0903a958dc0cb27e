"""Choosing hyperparameters by cross-validation."""
