"""The kinds of firmware. Each is a module with two names.

`FILES` maps each path in the firmware folder, with `{name}` for the prefix, to its template.
`context(configuration, program, board)` returns those templates' variables, or None to write no file.
"""

from . import arduino, c_driver, c_model, micropython

TARGETS = (c_driver, c_model, arduino, micropython)
