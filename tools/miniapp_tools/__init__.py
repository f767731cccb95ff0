"""Makes miniapp's inputs, checks its results and compares its reports."""

import sys

from .released_names import ReleasedNameImporter

sys.meta_path.append(ReleasedNameImporter())
