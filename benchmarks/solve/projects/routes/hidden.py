import graph
import pytest
import trip

TEXT = "# roads\nA B 40\n\nB C 60\nA C 150\nC D 20\nX Y 5"


def test_map():
    roads = graph.parse(TEXT)
    assert roads.neighbours("C") == ["A", "B", "D"]
    assert roads.total_length() == 275
    assert graph.islands(roads) == [["A", "B", "C", "D"], ["X", "Y"]]
    assert graph.dead_ends(roads) == ["D", "X", "Y"]
    assert [graph.nearest(roads, town) for town in "ABC"] == ["B", "A", "D"]
    roads.close_road("C", "D")
    assert graph.reachable(roads, "D") == {"D"}
    with pytest.raises(ValueError):
        roads.add_road("A", "B", 0)


def test_trips():
    roads = graph.parse(TEXT)
    assert graph.route_length(roads, ["A"]) == 0
    assert trip.describe(roads, "D", "A") == "D > C > B > A (120 km)"
    assert trip.minutes(roads, "A", "D") == 90
    assert trip.fuel(roads, "A", "C") == 6
    with pytest.raises(graph.NoRouteError):
        graph.shortest_route(roads, "A", "X")
