"""The kinds of column. Each is one class in one file here, which its decorator enters."""

from ldlkit._support.modules import import_all
from ldlkit.tables.columns.base import Column, Feature, column_kind, kind_named, kind_of
from ldlkit.tables.remarks import Remark

import_all(__name__)

__all__ = ["Column", "Feature", "Remark", "column_kind", "kind_named", "kind_of"]
