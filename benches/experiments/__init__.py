"""The papers' experiments. Run `python -m benches.experiments --help`."""
