"""An Arduino sketch, with the C driver in one header beside it."""

from functools import partial

from .c_driver import wired_context

# Arduino builds only what lies in a folder of the sketch's own name.
SKETCH, HEADER = "arduino/{name}_sketch/{name}_sketch.ino", "arduino/{name}_sketch/{name}_sensor.h"
FILES = {HEADER: "arduino/sensor.h.j2", SKETCH: "arduino/sketch.ino.j2"}

context = partial(wired_context, "arduino")
