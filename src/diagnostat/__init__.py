"""Readable diagnostic models from a table of patients, honestly validated."""

import lazy_loader

__version__ = "0.3.0"

# The names in __init__.pyi load on first use, so that --help imports no numerical library.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
