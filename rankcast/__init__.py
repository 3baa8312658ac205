"""The command line, the Python client, and what runs the roles."""
