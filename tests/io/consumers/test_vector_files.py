"""Vector files and land cover as GDAL writes them, in several formats and coordinate systems."""

import json
from pathlib import Path

import netCDF4
import numpy as np
import pytest
from osgeo import gdal, ogr, osr
from support import (
    create_spatial_reference,
    make_shallow_scene,
    read_series,
    run,
    run_invalid,
    write_raster,
)

WEST, SOUTH = 500000, 5200000
YARD = "POLYGON ((10 10, 70 10, 70 60, 10 60, 10 10), (30 20, 50 20, 50 40, 30 40, 30 20))"
DRIVERS = {".shp": "ESRI Shapefile", ".gpkg": "GPKG", ".geojson": "GeoJSON"}


def create_system(code):
    system = create_spatial_reference(code)
    system.SetAxisMappingStrategy(osr.OAMS_TRADITIONAL_GIS_ORDER)
    return system


def write_terrain():
    return write_raster("bed.tif", np.zeros((8, 12), "f4"), (WEST, 10, 0, SOUTH + 80, 0, -10))


def read_initial_field(scene, name):
    run(scene | {"output": {"report": False, "fields": [name], "maps": []}})
    with netCDF4.Dataset("out/fields.nc") as file:
        return file[name][0].data


def write_layer(name, features, crs="EPSG:32632", layer_name="layer", options=()):
    """Each feature is WKT in metres from the terrain's corner, and a dict of attributes."""
    driver = ogr.GetDriverByName(DRIVERS[Path(name).suffix])
    file = driver.Open(name, 1) if Path(name).exists() else driver.CreateDataSource(name)
    system = create_system(crs) if crs else None
    layer = file.CreateLayer(layer_name, system, options=list(options))
    local = create_system("+proj=tmerc +lon_0=9 +k=0.9996 +y_0=-5200000 +datum=WGS84")
    for key, value in features[0][1].items():
        layer.CreateField(
            ogr.FieldDefn(key, ogr.OFTString if isinstance(value, str) else ogr.OFTReal)
        )
    for text, attributes in features:
        geometry = ogr.CreateGeometryFromWkt(text)
        geometry.Transform(
            osr.CoordinateTransformation(local, system or create_system("EPSG:32632"))
        )
        feature = ogr.Feature(layer.GetLayerDefn())
        feature.SetGeometry(geometry)
        for index, value in enumerate(attributes.values()):
            feature.SetField(index, value)
        layer.CreateFeature(feature)
    return name


@pytest.mark.parametrize(
    ("name", "crs"),
    [
        ("houses.shp", "EPSG:31467"),  # another datum, with northings first
        ("houses.shp", None),
        ("houses.gpkg", "EPSG:4326"),
        ("houses.geojson", "EPSG:4326"),
        ("houses.geojson", "EPSG:3857"),  # a "crs" member
        ("houses.geojson", None),
    ],
)
def test_buildings_line_up_with_terrain(name, crs):
    write_layer(name, [(YARD, {})], crs)
    scene = make_shallow_scene(write_terrain(), solids=[{"shape": "file", "file": name}])
    expected = np.zeros((8, 12))
    expected[1:6, 1:7] = 1
    expected[2:4, 3:5] = 0
    np.testing.assert_array_equal(read_initial_field(scene, "solid"), expected)


@pytest.mark.parametrize("name", ["lines.geojson", "lines.shp", "lines.gpkg"])
def test_every_list_of_lines_is_reprojected(name):
    def write_line(prefix, points):
        features = [(f"LINESTRING ({points})", {"name": prefix})]
        return write_layer(f"{prefix}_{name}", features, "EPSG:4326")

    scene = make_shallow_scene(
        write_terrain(),
        time={"end": 200},
        boundary={"x_max": "open"},
        boundary_lines=[
            {"file": write_line("inflow", "0 20, 0 60"), "type": "discharge", "value": 2}
        ],
        levees=[{"file": write_line("levee", "60 -5, 60 85"), "crest_elevation": 5}],
        culverts=[{"file": write_line("pipe", "45 45, 75 45"), "diameter": 1}],
        cross_sections=[{"file": write_line("section", "60 0, 60 80")}],
    )
    run(scene)
    row = read_series()[-1]
    assert row["inflow.volume"] == pytest.approx(400)
    assert row["pipe.volume"] > 0
    assert row["section.volume"] == pytest.approx(row["pipe.volume"])


def test_geopackage_has_layers_and_curves():
    circle = "CURVEPOLYGON ZM (CIRCULARSTRING ZM (30 40 1 2, 90 40 1 2, 30 40 1 2))"
    write_layer("town.gpkg", [(YARD, {})], layer_name="houses")
    write_layer("town.gpkg", [(circle, {"MANNING": 0.25})], layer_name="parks")
    scene = make_shallow_scene(write_terrain(), friction={"zones": [{"file": "town.gpkg"}]})
    assert "has several layers (houses, parks)" in run_invalid(scene)
    scene["friction"]["zones"][0]["layer"] = "parks"
    y, x = np.mgrid[5:80:10, 5:120:10]
    np.testing.assert_allclose(
        read_initial_field(scene, "manning"), 0.25 * (np.hypot(x - 60, y - 40) < 30)
    )


def test_shapefile_names_are_recoded():
    line = ("LINESTRING (52 0, 52 80)", {"NAME": "Brücke"})
    write_layer("sections.shp", [line], options=["ENCODING=CP1252"])
    run(make_shallow_scene(write_terrain(), cross_sections=[{"file": "sections.shp"}]))
    assert "Brücke.discharge" in read_series().dtype.names


def test_resume_detects_changed_sidecar():
    write_layer("parks.shp", [(YARD, {"manning": 1.0})])
    run(make_shallow_scene(write_terrain(), friction={"zones": [{"file": "parks.shp"}]}))
    table = Path("parks.dbf")
    table.write_bytes(table.read_bytes().replace(b"1.000", b"2.000"))
    message = run_invalid("out/scene.yaml", "--resume=out")
    assert '"friction.zones" has changed in the file' in message


def test_coordinate_system_cannot_name_a_file():
    collection = json.loads(Path(write_layer("a.geojson", [(YARD, {})])).read_text())
    collection["crs"]["properties"]["name"] = "+proj=utm +zone=32 +ellps=WGS84 +nadgrids=./bed.tif"
    Path("a.geojson").write_text(json.dumps(collection))
    scene = make_shallow_scene(write_terrain(), solids=[{"file": "a.geojson"}])
    assert "names a grid file" in run_invalid(scene)


def test_land_cover_with_palette_is_reprojected_near_the_domain_only():
    # 400 million pixels, which are empty but for a patch. Classes change at the terrain's x = 60 m.
    to_degrees = osr.CoordinateTransformation(
        create_system("EPSG:32632"), create_system("EPSG:4326")
    )
    longitude, latitude, _ = to_degrees.TransformPoint(WEST + 60, SOUTH + 40)
    options = ["TILED=YES", "SPARSE_OK=YES"]
    raster = gdal.GetDriverByName("GTiff").Create("cover.tif", 20000, 20000, options=options)
    raster.SetGeoTransform((longitude - 0.3, 3e-5, 0, latitude + 0.3, 0, -3e-5))
    raster.SetSpatialRef(create_system("EPSG:4326"))
    palette = gdal.ColorTable()
    palette.SetColorEntry(30, (0, 100, 0))
    raster.GetRasterBand(1).SetColorTable(palette)
    raster.GetRasterBand(1).WriteArray(np.tile(np.repeat([10, 30], 50), (100, 1)), 9950, 9950)
    del raster
    manning = {"file": "cover.tif", "lookup": {10: 0.1, 30: 0.02}}
    scene = make_shallow_scene(write_terrain(), friction={"manning": manning})
    expected = np.tile(np.repeat([0.1, 0.02], 6), (8, 1))
    np.testing.assert_allclose(read_initial_field(scene, "manning"), expected, atol=2e-4)
