"""C and C++ as text: users' names as ASCII identifiers, literals and comments, and the Jinja environment."""

import re
import unicodedata

from .escapes import escape_character

# Of C and C++, and what the headers that generated code includes define.
_RESERVED = """
alignas alignof and and_eq asm auto bitand bitor bool break case catch char class compl concept const
const_cast consteval constexpr constinit continue decltype default delete do double dynamic_cast else enum
explicit export extern false float for friend goto if inline int linux long main mutable namespace new
noexcept not not_eq null nullptr offsetof operator or or_eq private protected public register
reinterpret_cast requires restrict return short signed sizeof static static_assert static_cast struct switch
template this thread_local throw true try typedef typeid typename typeof union unix unsigned using virtual
void volatile while xor xor_eq
"""
# Each ends at the end of its line or of the file at the latest, so that scanning stays linear.
COMMENT = r"//(?:\\\n|[^\n])*|/\*[\s\S]*?(?:\*/|\Z)"
LITERAL = r"""\"(?:\\[\s\S]|[^"\\\n])*"?|'(?:\\[\s\S]|[^'\\\n])*'?"""
_SIMPLE_ESCAPES = {b"a": b"\a", b"b": b"\b", b"f": b"\f", b"n": b"\n", b"r": b"\r", b"t": b"\t", b"v": b"\v"}


def strip_comments(text: str) -> str:
    """Replace each comment in C or C++ source with a space. String and character literals stay whole."""
    return re.sub(f"({LITERAL})|{COMMENT}", lambda found: found[1] or " ", text)


def c_identifier(text: str) -> str:
    """Make a legal name that resembles `text`. Different texts can give the same name."""
    letters = unicodedata.normalize("NFKD", text.replace("ß", "ss"))
    plain = "".join(letter for letter in letters if not unicodedata.combining(letter))
    name = "_".join(re.findall("[A-Za-z0-9]+", plain))
    legal = name[:1].isalpha() and name.lower() not in _RESERVED.split() and not name.endswith("_t")
    return name if legal else f"mlc_{name}".rstrip("_")


def c_string(text: str) -> str:
    """Make a literal that holds the UTF-8 bytes of `text`. `?` is escaped because of trigraphs."""
    body = re.sub(
        rb'([\\"?])|[^ -~]',
        lambda found: b"\\" + found[1] if found[1] else b"\\%03o" % found[0][0],
        text.encode(errors="replace"),
    )
    return f'"{body.decode()}"'


def read_c_string(literal: str) -> str:
    """Return the text of a string literal, given with its quotes."""

    def unescaped(found: re.Match[bytes]) -> bytes:
        octal, hexadecimal, other = found.groups()
        if other:
            return _SIMPLE_ESCAPES.get(other, other)
        return bytes([(int(octal, 8) if octal else int(hexadecimal, 16)) % 256])

    body = literal[1:-1].encode(errors="replace")
    return re.sub(rb"\\(?:([0-7]{1,3})|x([0-9A-Fa-f]{1,2})|(.))", unescaped, body).decode(errors="replace")


def c_comment(text: str) -> str:
    """Make a comment of one line that `text` can neither end nor nest."""
    unsafe = r"[^ -~]|\*(?=/)|(?<=/)\*|\?(?=\?)"
    return f"/* {re.sub(unsafe, lambda found: escape_character(found[0]), text)} */"
