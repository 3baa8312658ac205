"""Comparing the ledger's totals and Redis's rankings with what the ledger's results add up to.

Reports may go on meanwhile: Redis is read together with its positions, and compared with the results before them.
"""
