"""`python -m edutree`."""

from edutree.cli import main

main()
