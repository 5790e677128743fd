"""One module for each part of the benchmark. Each has `run(lab, report)`."""
