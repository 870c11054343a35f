"""The worker processes, and batches of jobs for them."""
