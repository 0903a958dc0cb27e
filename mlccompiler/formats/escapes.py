"""Backslash escapes that carry any name through a format that is plain ASCII lines."""

import re

_ESCAPE = re.compile(r"\\(x[0-9a-f]{2}|u[0-9a-f]{4}|U00(?:0[0-9a-f]|10)[0-9a-f]{4})")


def escape_character(character: str) -> str:
    code = ord(character)
    return f"\\x{code:02x}" if code < 0x100 else f"\\u{code:04x}" if code < 0x10000 else f"\\U{code:08x}"


def escape(text: str, also: str = "") -> str:
    """Escape all but printable ASCII, a space at either end, and the characters in `also`."""
    return re.sub(rf"[^ -~]|^ | \Z|[\\{re.escape(also)}]", lambda found: escape_character(found[0]), text)


def unescape(text: str) -> str:
    return _ESCAPE.sub(lambda found: chr(int(found[1][1:], 16)), text)
