"""Animates a run's meshes and particles in Blender: blender --python blender_import.py -- DIRECTORY

Each file becomes an object that is visible in one frame only, so the saved scene needs no add-on.
"""

import math
import sys
from pathlib import Path

import bpy  # type: ignore[import-not-found]


def import_frame(path: Path) -> None:
    if path.suffix == ".obj":
        bpy.ops.wm.obj_import(filepath=str(path))
    elif bpy.app.version >= (4, 0):
        bpy.ops.wm.ply_import(filepath=str(path))
    else:
        bpy.ops.import_mesh.ply(filepath=str(path))
    frame = 1 + int(path.stem.rpartition("_")[2])
    for mesh_object in bpy.context.selected_objects:
        mesh_object.select_set(False)
        mesh_object.rotation_euler = (math.pi / 2, 0, 0)  # from y up to z up
        for keyframe in (frame - 1, frame + 1, frame):
            mesh_object.hide_viewport = mesh_object.hide_render = keyframe != frame
            mesh_object.keyframe_insert("hide_viewport", frame=keyframe)
            mesh_object.keyframe_insert("hide_render", frame=keyframe)
    bpy.context.scene.frame_end = max(bpy.context.scene.frame_end, frame)


def import_run(output_directory: Path) -> None:
    if not bpy.data.filepath and "Cube" in bpy.data.objects:  # Blender's default cube
        bpy.data.objects.remove(bpy.data.objects["Cube"])
    bpy.ops.object.select_all(action="DESELECT")
    bpy.context.scene.frame_end = 1
    for path in sorted(
        [*output_directory.glob("meshes/*_*"), *output_directory.glob("particles/*_*")]
    ):
        import_frame(path)
    bpy.context.scene.frame_set(1)


if __name__ == "__main__":
    import_run(Path(sys.argv[-1]))
