"""Generated code for the host microcontroller."""
