"""Model files: a zip of JSON and npy that opens without running any of its contents."""

from ldlkit.workflow.storage.model_file import load, save

__all__ = ["load", "save"]
