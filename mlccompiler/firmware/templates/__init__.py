"""The templates of generated C and Python, and their rendering."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from ...formats.c_text import c_string
from ...support import float16

_ENVIRONMENT = Environment(
    loader=PackageLoader(__name__, "."),
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
    auto_reload=False,
)
_ENVIRONMENT.filters |= {"ascii": ascii, "byte": "0x{:02X}".format, "c_string": c_string}
_ENVIRONMENT.filters["float16"] = lambda value: f"0x{float16.to_bits(value):04X}"


def render(template: str, **context: object) -> str:
    """Render a template. Users' text must pass through the filter `c_string`, or `ascii` for Python."""
    return _ENVIRONMENT.get_template(template).render(context)
