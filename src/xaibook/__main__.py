"""``python -m xaibook`` is the ``xaibook`` command."""

from xaibook.cli.main import main

if __name__ == "__main__":
    main()
