"""Facts about each part and board, read from TOML files. No part's name appears in logic elsewhere."""

from .catalogue import all_devices, devices_named, get_device
from .device import RATE_TOLERANCE, Device, is_near, listed
from .terms import RANGE_UNITS, SENSOR_NAMES
