"""What a benchmark runs: its config, its folder and its jobs."""
