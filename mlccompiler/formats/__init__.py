"""Configurations to and from files. Each format has a module; the functions here choose among them."""

from .conversion import Conversion, convert
from .header_writer import HeaderStyle
from .reading import load, load_configuration, parse, read_source
from .writing import dump, save
