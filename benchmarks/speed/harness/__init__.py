"""What the speed benchmarks share: files, processes, baselines and the table."""
