"""A benchmark's config, folder and jobs."""
