"""The rules, without I/O: configuration, periods, admitting reports, standings and their order."""
