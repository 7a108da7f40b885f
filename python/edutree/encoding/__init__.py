"""From users' frames and arrays to model input. Nothing here learns from the target."""

from edutree.encoding.base import TableEstimator
from edutree.encoding.columns import GAP, UNSEEN, Column, Kind, category_text
from edutree.encoding.encoder import Encoder
from edutree.encoding.frames import Table, as_frame, as_table
from edutree.encoding.schema import Schema
from edutree.encoding.targets import encode_classes, encode_numbers, row_weights

__all__ = [
    "GAP",
    "UNSEEN",
    "Column",
    "Encoder",
    "Kind",
    "Schema",
    "Table",
    "TableEstimator",
    "as_frame",
    "as_table",
    "category_text",
    "encode_classes",
    "encode_numbers",
    "row_weights",
]
