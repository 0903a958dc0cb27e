"""The path from a user's source and options to a build folder."""
