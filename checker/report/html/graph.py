"""Lays out the dependency graph of a theorem in layers, from top to bottom."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import batched, pairwise
from statistics import fmean
from typing import NamedTuple

STEPS_PER_GRAPH = 30  # a long proof is split into several graphs, which keeps each legible and the cost linear
_MIN_INPUT_CAPACITY = 24
_INPUTS_PER_STEP = 2
_SWEEP_COUNT = 7
_DIRECTED_SWEEP_COUNT = 4  # the later sweeps average over the neighbours on both sides

# In pixels.
NODE_HEIGHT = 24
_LAYER_SPACING = 54
_NODE_GAP = 12
_MARGIN = 6
_LABEL_PADDING = 18
_CHARACTER_WIDTH = 7.4
_MAX_PORT_SPACING = 9
_PORT_PADDING = 12
_ARROWHEAD_LENGTH = 5


@dataclass(frozen=True, eq=False)
class Node:
    """A step, or an input with no `dependencies`. `style` is an outcome, `assumption` or `lemma`."""

    label: str
    style: str
    anchor: str = ""
    dependencies: list[Node] = field(default_factory=list, repr=False)


@dataclass(eq=False)
class Box:
    """A positioned `node`. With no `node` it is a dummy: the point at which edges cross a layer."""

    node: Node | None
    layer: int
    x: float = 0
    predecessors: list[Box] = field(default_factory=list, repr=False)
    successors: list[Box] = field(default_factory=list, repr=False)

    @property
    def width(self) -> float:
        return _LABEL_PADDING + _CHARACTER_WIDTH * len(self.node.label) if self.node else 0

    @property
    def y(self) -> float:
        return _MARGIN + NODE_HEIGHT / 2 + _LAYER_SPACING * self.layer


class Edge(NamedTuple):
    """An SVG `path`. It has an arrowhead if it ends at a node, and none if it ends at a dummy."""

    path: str
    has_arrowhead: bool


@dataclass(frozen=True)
class GraphLayout:
    width: float
    height: float
    boxes: list[Box]
    edges: list[Edge]
    omitted_input_count: int


def layout_graphs(steps: Sequence[Node]) -> list[GraphLayout]:
    """Returns a layout for each batch of `steps` that has an edge. A step must follow its dependencies."""
    layouts = map(_layout_graph, batched(steps, STEPS_PER_GRAPH, strict=False))
    return [layout for layout in layouts if layout.edges]


def _layout_graph(steps: Sequence[Node]) -> GraphLayout:
    """Returns the layout of `steps` and their inputs, by the barycentre method."""
    inputs = list(dict.fromkeys(node for step in steps for node in step.dependencies if node not in steps))
    input_capacity = max(_MIN_INPUT_CAPACITY, len(steps) * _INPUTS_PER_STEP)
    boxes = _build_boxes(steps, inputs[:input_capacity])
    boxes_by_layer: dict[int, list[Box]] = defaultdict(list)
    for box in sorted(boxes, key=lambda box: box.layer):
        boxes_by_layer[box.layer].append(box)
    layers = list(boxes_by_layer.values())
    for sweep in range(_SWEEP_COUNT):
        is_downward = sweep % 2 == 0
        for layer in layers if is_downward else reversed(layers):
            targets = {box: _compute_barycentre(box, is_downward, sweep < _DIRECTED_SWEEP_COUNT) for box in layer}
            _position_layer(layer, targets)
    left = min((box.x - box.width / 2 for box in boxes), default=0)
    for box in boxes:
        box.x += _MARGIN - left
    width = max((box.x + box.width / 2 for box in boxes), default=0) + _MARGIN
    height = max((box.y for box in boxes), default=0) + NODE_HEIGHT / 2 + _MARGIN
    edges = [edge for box in boxes for edge in _route_incoming_edges(box)]
    return GraphLayout(width, height, [box for box in boxes if box.node], edges, len(inputs[input_capacity:]))


def _build_boxes(steps: Sequence[Node], inputs: Sequence[Node]) -> list[Box]:
    """Returns the connected boxes of `steps` and `inputs`, and the dummies between them.

    Each step is in a layer below its dependencies, and each node is directly above its first dependent.
    """
    nodes = [*inputs, *steps]
    layers: dict[Node, int] = dict.fromkeys(inputs, 0)
    dependents: dict[Node, list[Node]] = {node: [] for node in nodes}
    for step in steps:
        dependencies = [node for node in step.dependencies if node in layers]
        layers[step] = max((layers[node] + 1 for node in dependencies), default=0)
        for node in dependencies:
            dependents[node].append(step)
    for node in reversed(nodes):
        layers[node] = min((layers[dependent] - 1 for dependent in dependents[node]), default=layers[node])
    node_boxes = {node: Box(node, layers[node]) for node in nodes}
    boxes = list(node_boxes.values())
    for node in nodes:
        # All edges from a node share one chain of dummies.
        last_layer = max((layers[dependent] for dependent in dependents[node]), default=0)
        dummies = [Box(None, layer) for layer in range(layers[node] + 1, last_layer)]
        boxes += dummies
        chain = [node_boxes[node], *dummies]
        exits = [(chain[layers[dependent] - layers[node] - 1], node_boxes[dependent]) for dependent in dependents[node]]
        for source, target in [*pairwise(chain), *exits]:
            source.successors.append(target)
            target.predecessors.append(source)
    return [box for box in boxes if box.predecessors or box.successors]


def _compute_barycentre(box: Box, is_downward: bool, is_directed: bool) -> float:
    """Returns the mean x of the neighbours of `box`. If `is_directed`, those in the previous layer take precedence."""
    neighbours = box.predecessors + box.successors
    if is_directed:
        neighbours = (box.predecessors if is_downward else box.successors) or neighbours
    return fmean(neighbour.x for neighbour in neighbours)


def _position_layer(layer: list[Box], targets: dict[Box, float]) -> None:
    """Sorts `layer` by `targets`, and moves its boxes as close to them as possible without overlap."""
    layer.sort(key=targets.__getitem__)
    offsets = [0.0]
    for left, right in pairwise(layer):
        offsets.append(offsets[-1] + (left.width + right.width) / 2 + _NODE_GAP)
    # Isotonic regression, by pooling adjacent violators.
    pools: list[list[float]] = []
    for box, offset in zip(layer, offsets, strict=True):
        pools.append([targets[box] - offset])
        while len(pools) > 1 and fmean(pools[-2]) > fmean(pools[-1]):
            pools[-2:] = [pools[-2] + pools[-1]]
    shifts = [fmean(pool) for pool in pools for _ in pool]
    for box, offset, shift in zip(layer, offsets, shifts, strict=True):
        box.x = offset + shift


def _route_incoming_edges(box: Box) -> Iterator[Edge]:
    """Yields the edges into `box`. They enter a node side by side, in the order of their sources."""
    edge_count = len(box.predecessors)
    port_spacing, end_y = 0.0, box.y - NODE_HEIGHT / 2
    if box.node and edge_count:
        port_spacing = min(_MAX_PORT_SPACING, (box.width - _PORT_PADDING) / edge_count)
        end_y -= _ARROWHEAD_LENGTH
    for index, source in enumerate(sorted(box.predecessors, key=lambda source: source.x)):
        end_x = box.x + port_spacing * (index - (edge_count - 1) / 2)
        start_y = source.y + NODE_HEIGHT / 2
        middle_y = (start_y + end_y) / 2
        control_points = f"{source.x:.0f} {middle_y:.0f} {end_x:.0f} {middle_y:.0f}"
        curve = f"M{source.x:.0f} {start_y:.0f}C{control_points} {end_x:.0f} {end_y:.0f}"
        yield Edge(curve, True) if box.node else Edge(f"{curve}v{NODE_HEIGHT}", False)
