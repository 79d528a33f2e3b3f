"""Plumbing that knows nothing of label distributions."""
