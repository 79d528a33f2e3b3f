"""Users' tables: reading them as people save them, preparing their columns, writing results."""

from ldlkit.tables.preparation import TablePreparation
from ldlkit.tables.streams import stream_dataset
from ldlkit.tables.training_table import read_dataset
from ldlkit.tables.writing import write_table

__all__ = [
    "TablePreparation",
    "read_dataset",
    "stream_dataset",
    "write_table",
]
