"""The default model: a blend of others."""
