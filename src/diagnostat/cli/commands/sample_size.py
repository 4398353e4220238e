"""`diagnostat sample-size`: how many patients to collect."""

import json
from typing import Any

from diagnostat.cli.options import flag
from diagnostat.cli.terminal import language


def command(as_json: bool, **options: Any) -> None:
    """Find how many patients are needed to develop a model, and to validate it."""
    from diagnostat.planning import sample_size
    from diagnostat.text.brief import as_text

    result = sample_size(**options)
    print(
        json.dumps(result.to_dict(), indent=1) if as_json else as_text(result, language.get(), flag)
    )
