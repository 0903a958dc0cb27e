"""Users' text in CSV files."""

import re

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")


def text_cell(text: str) -> str:
    """Put `text` behind an apostrophe where a spreadsheet would run it as a formula."""
    return f"'{text}" if text.lstrip(" ").startswith(_FORMULA_STARTS) else text


def quoted_cell(text: str) -> str:
    """Do as `text_cell`, and add quotes where a reader or spreadsheet would split the cell."""
    cell = text_cell(text)
    return '"{}"'.format(cell.replace('"', '""')) if re.search('[,;"\t\r\n]', cell) else cell
