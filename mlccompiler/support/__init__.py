"""Plumbing that every other package uses: errors, safe files, progress, kernels and schemas."""
