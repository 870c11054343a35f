"""What every request passes: the log, the key check, the limits on its body, and caching."""
