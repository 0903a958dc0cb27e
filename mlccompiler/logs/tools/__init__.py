"""The formats of particular recording tools."""
