"""Generates the examples' input files in the current directory. It needs NumPy and GDAL."""

import json
import struct
from pathlib import Path

import numpy as np
from osgeo import gdal, osr  # type: ignore[import-not-found]


def write_aerofoil() -> None:
    """NACA 2412 from the four-digit formulas, in Selig's layout."""
    x = 0.5 * (1 - np.cos(np.linspace(0, np.pi, 41)))
    half_thickness = 0.6 * (
        0.2969 * x**0.5 - 0.126 * x - 0.3516 * x**2 + 0.2843 * x**3 - 0.1036 * x**4
    )
    curvature = 0.02 / np.where(x < 0.4, 0.4, 0.6) ** 2
    camber = 0.02 - curvature * (x - 0.4) ** 2
    normal = 1j * np.exp(1j * np.arctan(-2 * curvature * (x - 0.4)))
    camber_line = x + 1j * camber
    outline = np.concatenate(
        [(camber_line + half_thickness * normal)[::-1], (camber_line - half_thickness * normal)[1:]]
    )
    rows = (f"{p.real:9.5f} {p.imag + 1e-9:9.5f}\n" for p in outline)
    Path("naca2412.dat").write_text("NACA 2412\n" + "".join(rows))


def write_terrain() -> None:
    """A valley of 1200 by 800 m that drains east, in UTM zone 32, with no data past its ridges."""
    x, y = np.meshgrid(np.arange(5, 1200, 10), np.arange(795, 0, -10))
    lateral_offset = y - 400 - 110 * np.sin(x / 170)
    bed = 420 - 0.012 * x + 14 * (1 - np.exp(-((lateral_offset / 190) ** 2)))
    bed += 0.02 * np.abs(lateral_offset) * (1 + 0.6 * np.cos(x / 45 + lateral_offset / 130))
    bed += 2.5 * np.exp(-(((x - 850) / 25) ** 2) - (lateral_offset / 150) ** 2)  # an embankment
    bed[np.abs(lateral_offset) > 300 + 0.05 * x] = -9999
    spatial_reference = osr.SpatialReference()
    spatial_reference.ImportFromEPSG(32632)
    options = ["COMPRESS=DEFLATE", "PREDICTOR=3"]
    terrain = gdal.GetDriverByName("GTiff").Create(
        "valley.tif", 120, 80, 1, gdal.GDT_Float32, options
    )
    terrain.SetGeoTransform((500000, 10, 0, 5200800, 0, -10))
    terrain.SetSpatialRef(spatial_reference)
    terrain.GetRasterBand(1).SetNoDataValue(-9999)
    terrain.GetRasterBand(1).WriteArray(np.round(bed * 64) / 64)


def write_gauge() -> None:
    """A river gauge's record of a flash flood, every five minutes, with its rating."""
    minutes = np.arange(0, 95, 5)
    discharges = 4 + 116 * (minutes / 30 * np.exp(1 - minutes / 30)) ** 4
    rows = (
        f"2024-06-01T{14 + t // 60}:{t % 60:02}:00Z,{0.26 * q**0.375:.2f},{q:.1f}\n"
        for t, q in zip(minutes, discharges, strict=True)
    )
    Path("gauge.csv").write_text("time,stage (m),discharge (m3/s)\n" + "".join(rows))


def write_features(name: str, kind: str, outlines: list[list[tuple[int, int]]]) -> None:
    """Writes outlines in metres from the valley's corner as GeoJSON, in longitude and latitude."""
    utm, wgs84 = osr.SpatialReference(), osr.SpatialReference()
    utm.ImportFromEPSG(32632)
    wgs84.SetFromUserInput("OGC:CRS84")
    transform = osr.CoordinateTransformation(utm, wgs84)
    features = []
    for outline in outlines:
        points = transform.TransformPoints([(500000 + x, 5200000 + y) for x, y in outline])
        line = [[round(longitude, 7), round(latitude, 7)] for longitude, latitude, _ in points]
        geometry = {"type": kind, "coordinates": [line] if kind == "Polygon" else line}
        features.append(json.dumps({"type": "Feature", "properties": {}, "geometry": geometry}))
    text = '{"type": "FeatureCollection", "features": [\n' + ",\n".join(features) + "\n]}\n"
    Path(name).write_text(text)


def write_village() -> None:
    """Houses on the valley's north bank above the embankment, and the levee around them."""
    corners = [(700, 350), (740, 330), (780, 330), (740, 360), (780, 360)]
    houses = [[(x, y), (x + 20, y), (x + 20, y + 20), (x, y + 20), (x, y)] for x, y in corners]
    write_features("houses.geojson", "Polygon", houses)
    levee = [(680, 420), (685, 340), (740, 312), (815, 310), (825, 410)]
    write_features("levee.geojson", "LineString", [levee])


def write_bowl() -> None:
    """A bowl 240 mm across with walls of 12 mm, as CAD programs save it: in mm, with z up."""
    profile = [(0, 0), (60, 0), (100, 40), (120, 90), (108, 90), (89, 46), (55, 12), (0, 12)]
    directions = np.exp(2j * np.pi * np.arange(32) / 32)
    rings = [[(r * t.real, r * t.imag, z) for t in directions] for r, z in profile]
    faces = []
    for j in range(len(rings) - 1):
        low, high = rings[j], rings[j + 1]
        for k in range(32):
            faces += [(low[k - 1], low[k], high[k]), (low[k - 1], high[k], high[k - 1])]
    records = [struct.pack("<12fH", 0, 0, 0, *a, *b, *c, 0) for a, b, c in faces if a != b != c]
    Path("bowl.stl").write_bytes(struct.pack("<80sI", b"bowl", len(records)) + b"".join(records))


if __name__ == "__main__":
    write_aerofoil()
    write_terrain()
    write_gauge()
    write_village()
    write_bowl()
