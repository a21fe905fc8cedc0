"""Models and logs from tables: CSV, TSV, their gzipped forms, Parquet and data frames."""

from rlfast.files.readers import read_log, read_mdp

__all__ = ["read_log", "read_mdp"]
