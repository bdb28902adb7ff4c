"""The graph algorithms that solving needs. None of them recurses."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from typing import TypeVar

Node = TypeVar("Node", bound=Hashable)


def components(edges: Mapping[Node, Iterable[Node]]) -> list[list[Node]]:
    """Strongly connected components (Tarjan), each after all that it leads to.

    Edges to nodes that are not keys are ignored. Members keep the order of the keys.
    """
    position = {node: index for index, node in enumerate(edges)}
    low: dict[Node, int] = {}
    closed = len(position)
    stack: list[Node] = []
    found = []
    for root in edges:
        if root in low:
            continue
        low[root] = 0
        stack.append(root)
        path = [(root, 0, iter(edges[root]))]
        while path:
            node, depth, remaining = path[-1]
            for target in remaining:
                if target in low:
                    low[node] = min(low[node], low[target])
                elif target in position:
                    low[target] = len(stack)
                    path.append((target, len(stack), iter(edges[target])))
                    stack.append(target)
                    break
            else:
                path.pop()
                if low[node] == depth:
                    members = stack[depth:]
                    del stack[depth:]
                    low.update(dict.fromkeys(members, closed))
                    found.append(sorted(members, key=position.__getitem__))
                else:
                    parent = path[-1][0]
                    low[parent] = min(low[parent], low[node])
    return found


def reaching(edges: Mapping[Node, Iterable[Node]], targets: Iterable[Node]) -> dict[Node, int]:
    """The nodes with a path to a target, each with the length of its shortest path."""
    sources = sources_of(edges)
    distance = dict.fromkeys(targets, 0)
    queue = list(distance)
    for node in queue:
        for source in sources.get(node, ()):
            if source not in distance:
                distance[source] = distance[node] + 1
                queue.append(source)
    return distance


def sources_of(edges: Mapping[Node, Iterable[Node]]) -> dict[Node, list[Node]]:
    """The edges turned round."""
    sources: dict[Node, list[Node]] = {}
    for node, successors in edges.items():
        for successor in successors:
            sources.setdefault(successor, []).append(node)
    return sources
