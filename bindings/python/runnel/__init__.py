"""Runnel, a real-time fluid engine: 2D flow, shallow water and 3D liquid, on CPUs and GPUs.

sim = runnel.Simulation("cylinder", {"time.end": 2})
series = sim.run()
sim.picture("vorticity").save("wake.png")
"""

from runnel._convert import decode as _decode
from runnel._engine import Request
from runnel._native import lib as _lib
from runnel.bodies import BodyStates
from runnel.errors import (
    CannotWriteError,
    DeviceLostError,
    DivergedError,
    InvalidError,
    NoDeviceError,
    NoMemoryError,
    OutsideError,
    RunnelError,
    SolidError,
)
from runnel.machine import Adapter, Processor, adapters, processor
from runnel.models import Hull, InletMotion, LiquidMotion, Motion, Terms
from runnel.results import FieldInfo, GaugeReading, Info, Load, Mesh, Picture, Profile, Progress
from runnel.scenes import Key, Map, Plan, built_in_scenes, check, load_scene, save_scene, scene_keys
from runnel.simulation import Simulation

__version__ = _decode(_lib.rn_version())
__all__ = [
    "Adapter", "BodyStates", "CannotWriteError", "DeviceLostError", "DivergedError", "FieldInfo",
    "GaugeReading", "Hull", "Info", "InletMotion", "InvalidError", "Key", "LiquidMotion", "Load",
    "Map", "Mesh", "Motion", "NoDeviceError", "NoMemoryError", "OutsideError", "Picture", "Plan",
    "Processor", "Profile", "Progress", "Request", "RunnelError", "Simulation", "SolidError",
    "Terms", "adapters", "built_in_scenes", "check", "load_scene", "processor", "save_scene",
    "scene_keys",
]  # fmt: skip
