"""Reading users' files, and fetching pinned ones."""

from ._download import Download, fetch, github_url
from ._records import json_values
from ._rows import Layout, Row, column_name
from ._table import TABLE_SUFFIXES, read_table
from ._text import checksum, content_checksum, locate, packaged_text, read_text, shown

__all__ = [
    "TABLE_SUFFIXES",
    "Download",
    "Layout",
    "Row",
    "checksum",
    "column_name",
    "content_checksum",
    "fetch",
    "github_url",
    "json_values",
    "locate",
    "packaged_text",
    "read_table",
    "read_text",
    "shown",
]
