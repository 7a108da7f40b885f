"""Results as CSV, a workbook or Parquet."""
