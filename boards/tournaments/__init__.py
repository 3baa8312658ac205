"""Tournament scoring: a standing keeps every match, and one pure function makes the table from all the standings.

`scorecard` is what is stored. `matches` regroups scorecards by match, `lines` scores one entrant, `groups` finds the
champion, `ordering` breaks ties, and `table` puts these together. `field` is the way in from stored standings.
"""
