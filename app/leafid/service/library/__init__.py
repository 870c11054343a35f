"""The stored library: curating it, reviewing contributions, backups, and its copy in memory."""
