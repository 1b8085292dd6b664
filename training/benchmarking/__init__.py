"""The benchmark: its config and plan, the workers that do its jobs, and its report."""
