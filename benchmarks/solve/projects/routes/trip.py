"""What a journey costs in time and fuel."""

from graph import route_length, shortest_route

SPEED_KMH = 80
LITRES_PER_100_KM = 6


def distance(road_map, start, end):
    return route_length(road_map, shortest_route(road_map, start, end))


def minutes(road_map, start, end):
    return round(distance(road_map, start, end) / SPEED_KMH * 60)


def fuel(road_map, start, end):
    return distance(road_map, start, end) * LITRES_PER_100_KM / 100


def describe(road_map, start, end):
    route = shortest_route(road_map, start, end)
    return f"{' > '.join(route)} ({route_length(road_map, route):g} km)"
