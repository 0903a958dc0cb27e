"""Generated code for the host microcontroller."""

from .rendering import render_firmware, write_firmware
