"""Evaluation, statistics, projections and their reports. The server imports none of this."""
