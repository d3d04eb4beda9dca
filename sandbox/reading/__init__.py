"""The one place that reads users' files. Whatever is wrong with one comes back as an `InputError`."""

from sandbox.reading.cells import column_key
from sandbox.reading.documents import Document, dump_yaml, read_documents
from sandbox.reading.sheets import Sheet, read_csv, read_table
from sandbox.reading.text import read_text

__all__ = ["Document", "Sheet", "column_key", "dump_yaml", "read_csv", "read_documents", "read_table", "read_text"]
