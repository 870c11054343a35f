"""What every request passes: the log, the key check, and the limits on its body."""
