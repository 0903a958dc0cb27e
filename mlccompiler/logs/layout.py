from .discovery import all_logs as all_logs
