// Converts a pointer path to a simple (non-self-intersecting) polygon.

import type { Point } from "./common.js";

/** (b - a) × (c - a), which is positive if a, b, c are anticlockwise. */
function computeCrossProduct(a: Point, b: Point, c: Point): number {
  return (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0]);
}

function getEdges(points: Point[]): [Point, Point][] {
  return points.map((point, index) => [point, points[index + 1] ?? points[0] ?? point]);
}

function computeArea(points: Point[]): number {
  return (
    Math.abs(getEdges(points).reduce((sum, [a, b]) => sum + computeCrossProduct([0, 0], a, b), 0)) /
    2
  );
}

/** Returns the indices of two non-adjacent edges that intersect. */
function findSelfIntersection(points: Point[]): [number, number] | undefined {
  const allEdges = getEdges(points);
  const hasOverlap = (a: Point, b: Point, c: Point, d: Point, axis: 0 | 1): boolean =>
    Math.max(a[axis], b[axis]) >= Math.min(c[axis], d[axis]) &&
    Math.max(c[axis], d[axis]) >= Math.min(a[axis], b[axis]);
  for (const [first, [a, b]] of allEdges.entries()) {
    const second = allEdges.findIndex(
      ([c, d], index) =>
        index > first + 1 &&
        index - first < allEdges.length - 1 &&
        hasOverlap(a, b, c, d, 0) &&
        hasOverlap(a, b, c, d, 1) &&
        computeCrossProduct(a, b, c) * computeCrossProduct(a, b, d) <= 0 &&
        computeCrossProduct(c, d, a) * computeCrossProduct(c, d, b) <= 0,
    );
    if (second >= 0) return [first, second];
  }
  return undefined;
}

function extractLargestLoop(points: Point[]): Point[] {
  const intersection = findSelfIntersection(points);
  if (!intersection) return points;
  const inner = points.slice(intersection[0] + 1, intersection[1] + 1);
  const outer = [...points.slice(0, intersection[0] + 1), ...points.slice(intersection[1] + 1)];
  return extractLargestLoop(computeArea(inner) > computeArea(outer) ? inner : outer);
}

/** Returns a rectangle of width `thickness` from the path's start to its farthest point. */
function createPlate(path: Point[], thickness: number): Point[] {
  const [x, y] = path[0] ?? [0, 0];
  const getDistance = (point: Point): number => Math.hypot(point[0] - x, point[1] - y);
  const end = path.reduce((farthest, point) =>
    getDistance(point) > getDistance(farthest) ? point : farthest,
  );
  const dx = (thickness * (y - end[1])) / getDistance(end) / 2,
    dy = (thickness * (end[0] - x)) / getDistance(end) / 2;
  return [
    [x - dy - dx, y + dx - dy],
    [end[0] + dy - dx, end[1] - dx - dy],
    [end[0] + dy + dx, end[1] - dx + dy],
    [x - dy + dx, y + dx + dy],
  ];
}

/** Returns the path's largest loop, or a plate along the path if that has the larger area. */
export function convertPathToPolygon(path: Point[], thickness: number): Point[] {
  const loop = extractLargestLoop(path),
    plate = createPlate(path, thickness);
  return computeArea(loop) > computeArea(plate) ? loop : plate;
}

export function containsPoint(points: Point[], [x, y]: Point): boolean {
  const crossedEdges = getEdges(points).filter(
    ([a, b]) => a[1] > y !== b[1] > y && computeCrossProduct(a, b, [x, y]) > 0 === b[1] > a[1],
  );
  return crossedEdges.length % 2 === 1;
}
