"""`python -m singletable`."""

from singletable.cli import main

main()
