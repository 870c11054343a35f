"""Evaluation, PCA and LDA, and their reports. The server imports none of this."""
