"""What `jide serve` has done before it starts serving. Prints the greeting for a given address."""

import sys

from config.cli import faults_as_sentences
from config.embedded.stores import apply_migrations


def main(url: str) -> None:
    apply_migrations()
    # These need the apps, which are loaded by now.
    from config.welcome import welcome
    from search.embedding import EmbeddingUnavailable, prepare

    try:
        prepare()
    except EmbeddingUnavailable as error:
        sys.exit(str(error))
    print(welcome(url))


if __name__ == "__main__":
    with faults_as_sentences():
        main(sys.argv[1])
