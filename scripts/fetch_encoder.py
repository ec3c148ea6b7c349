"""Downloads the text encoder, so that nothing later needs a network."""

import sys

from rumorscope.defaults import TEXT_ENCODER
from rumorscope.errors import Unavailable
from rumorscope.features.text import encode

if __name__ == "__main__":
    try:
        encode(TEXT_ENCODER, ["Hello"])
    except Unavailable as error:  # much works without it, so set-up goes on
        print(error, "The first command that needs it will try again.", file=sys.stderr)
