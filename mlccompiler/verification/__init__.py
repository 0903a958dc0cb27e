"""Checking that the files of a build folder behave as the simulator does."""

from .golden_file import golden
from .junit import to_junit
from .outcomes import Check, Verification
from .verifying import verify
