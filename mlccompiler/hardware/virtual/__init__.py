"""A sensor at the level of its registers, which plays logs in place of motion."""
