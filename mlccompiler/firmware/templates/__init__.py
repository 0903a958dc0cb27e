"""The templates of generated C and Python, and their rendering."""

from jinja2 import PackageLoader

from ...formats.header_writer import C_ENVIRONMENT
from ...support import float16

_ENVIRONMENT = C_ENVIRONMENT.overlay(loader=PackageLoader(__name__, "."))
_ENVIRONMENT.filters |= {"ascii": ascii, "float16": lambda value: f"0x{float16.to_bits(value):04X}"}


def render(template: str, **context: object) -> str:
    """Render a template. Users' text must pass through the filter `c_string`, or `ascii` for Python."""
    return _ENVIRONMENT.get_template(template).render(context)
