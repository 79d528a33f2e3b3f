"""Users' tables: reading them as people save them, preparing their columns, writing results."""

from ldlkit.tables.as_trained import UnlikeTrainingWarning
from ldlkit.tables.dataset_reading import read_dataset
from ldlkit.tables.inspection import Inspection, inspect
from ldlkit.tables.preparation import TablePreparation
from ldlkit.tables.streams import stream_dataset
from ldlkit.tables.text.transformer import TextFeatures
from ldlkit.tables.writing import write_table

__all__ = [
    "Inspection",
    "TablePreparation",
    "TextFeatures",
    "UnlikeTrainingWarning",
    "inspect",
    "read_dataset",
    "stream_dataset",
    "write_table",
]
