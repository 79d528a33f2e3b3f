"""Telling a table's data from what people put around and between it, in any format."""
