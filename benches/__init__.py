"""The benchmark. Run `python3 -m benches --help` at the top of the repository."""
