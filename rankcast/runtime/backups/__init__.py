"""`rankcast backup` and `rankcast restore`: the ledger and the keys, in one file."""
