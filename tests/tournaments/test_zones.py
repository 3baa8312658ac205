"""Which zone a row is in."""

from decimal import Decimal

from boards.scoring.zones import Zone, zone_of


def test_a_row_is_in_the_first_zone_that_fits():
    zones = [
        Zone(name="Finals", top=1),
        Zone(name="Gold", top_percent=Decimal("37.5")),
        Zone(name="Silver", min_score=Decimal("5.5")),
        Zone(name="Nil", max_score=0),
        Zone(name="Out", bottom=3),
    ]
    tenths = [90, 80, 70, 55, 54, 20, 1, 0]
    found = [zone_of(zones, rank, len(tenths), score, 1) for rank, score in enumerate(tenths, 1)]
    assert found == ["Finals", "Gold", "Gold", "Silver", None, "Out", "Out", "Nil"]
