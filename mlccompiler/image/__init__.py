"""A program to and from the register writes that load it."""

from .configuration import Configuration, Identifier, Operation, Output, Wait, Write
from .decoding import as_program, decode
from .encoding import as_configuration, encode
from .memory import SensorState, replay
from .unmodelled import unmodelled_writes
