"""The options of every command that reads logs."""

from .option_groups import with_log_options as with_log_options
