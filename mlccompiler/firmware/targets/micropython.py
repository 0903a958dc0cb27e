"""A MicroPython module that interprets the same tables as the C driver."""

from functools import partial

from .c_driver import wired_context

MODULE = "micropython/{name}_sensor.py"
FILES = {MODULE: "micropython/sensor.py.j2"}

context = partial(wired_context, "micropython")
