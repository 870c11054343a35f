"""Settings, the error tree and shared value types."""
