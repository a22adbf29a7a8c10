"""A road map: towns, and two-way roads with their lengths."""

import heapq
from collections import deque


class NoRouteError(Exception):
    pass


class RoadMap:
    def __init__(self):
        self.roads = {}

    def add_town(self, town):
        self.roads.setdefault(town, {})

    def add_road(self, start, end, length):
        """Join two towns in both directions."""
        if length <= 0:
            raise ValueError("a road must have a positive length")
        self.add_town(start)
        self.add_town(end)
        self.roads[start][end] = length
        self.roads[end][start] = length

    def close_road(self, start, end):
        del self.roads[start][end]
        del self.roads[end][start]

    def towns(self):
        return sorted(self.roads)

    def neighbours(self, town):
        return sorted(self.roads[town])

    def total_length(self):
        return sum(sum(ends.values()) for ends in self.roads.values()) / 2


def reachable(road_map, start):
    """Every town that can be reached from `start`, itself included."""
    seen = {start}
    waiting = deque([start])
    while waiting:
        town = waiting.popleft()
        for other in road_map.neighbours(town):
            if other not in seen:
                seen.add(other)
                waiting.append(other)
    return seen


def islands(road_map):
    """The groups of towns that no road joins."""
    groups = []
    placed = set()
    for town in road_map.towns():
        if town not in placed:
            group = reachable(road_map, town)
            placed |= group
            groups.append(sorted(group))
    return groups


def shortest_route(road_map, start, end):
    """The towns along the shortest way, from `start` to `end`."""
    queue = [(0, [start])]
    settled = set()
    while queue:
        distance, route = heapq.heappop(queue)
        town = route[-1]
        if town == end:
            return route
        if town in settled:
            continue
        settled.add(town)
        for other, length in road_map.roads[town].items():
            heapq.heappush(queue, (distance + length, [*route, other]))
    raise NoRouteError(f"{start} to {end}")


def route_length(road_map, route):
    total = 0
    for index in range(len(route) - 1):
        total += road_map.roads[route[index]][route[index + 1]]
    return total


def nearest(road_map, town):
    """The neighbour at the end of the shortest road."""
    ends = road_map.roads[town]
    return min(ends, key=ends.get)


def dead_ends(road_map):
    return [town for town in road_map.towns() if len(road_map.neighbours(town)) == 1]


def parse(text):
    """Read lines such as `Ayr Troon 12`. Blank lines and comments are skipped."""
    road_map = RoadMap()
    for line in text.splitlines():
        line = line.strip()
        if not line or line.startswith("#"):
            continue
        start, end, length = line.split()
        road_map.add_road(start, end, float(length))
    return road_map
