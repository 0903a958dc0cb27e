"""Reading delimited text logs."""
