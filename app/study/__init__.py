"""Evaluation, statistics, projections and reports."""
