"""Items as rows of a CSV or XLSX file."""
