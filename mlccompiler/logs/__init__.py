"""Read files and folders as recordings and data sets. Each name is imported on first use.

`dataset` runs the passes: `discovery` finds the logs and their classes, `text` or a module of `tools` reads
each, `physical_checks` tests its units, and `segmenting` splits it. `resampling` changes rates.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
