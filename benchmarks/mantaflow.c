// Baselines in Blender's Mantaflow. Blender is under the GPL, so it is only run as a subprocess, if
// it is installed.
#include "viscous_pour.h"

#include <stdlib.h>

// APIC without density correction. It follows a case, which defines the time step, the step count,
// create_liquid, emit_particles and apply_viscosity. It writes its run time to a file.
static const char SCRIPT[] =
    "import bpy, os, sys, time\n"
    "cells, report = int(sys.argv[-2]), sys.argv[-1]\n"
    "# The module exists once a fluid domain has been evaluated.\n"
    "fluid = bpy.data.objects['Cube'].modifiers.new('fluid', 'FLUID')\n"
    "fluid.fluid_type = 'DOMAIN'\n"
    "fluid.domain_settings.cache_directory = report + '.cache'\n"
    "bpy.context.scene.frame_set(1)\n"
    "from manta import *\n"
    "# Lengths are in cells and times in steps. The walls are two cells thick.\n"
    "solver = Solver(name='tank', gridSize=vec3(cells + 4), dim=3)\n"
    "solver.timestep = 1\n"
    "gravity = vec3(0, -9.81 * cells / size * dt**2, 0)\n"
    "flags, vel, mass = [solver.create(kind) for kind in (FlagGrid, MACGrid, MACGrid)]\n"
    "pressure, rhs = solver.create(RealGrid), solver.create(RealGrid)\n"
    "parts = solver.create(BasicParticleSystem)\n"
    "particle_data = {key: parts.create(PdataVec3) for key in ('partVel', 'cpx', 'cpy', 'cpz')}\n"
    "flags.initDomain(boundaryWidth=1)\n"
    "flags.updateFromLevelset(create_liquid())\n"
    "sampleFlagsWithParticles(flags=flags, parts=parts, discretization=2, randomness=0.2)\n"
    "started = time.perf_counter()\n"
    "for step in range(step_count):\n"
    "    parts.advectInGrid(flags=flags, vel=vel, integrationMode=1, deleteInObstacle=False) # "
    "RK2\n"
    "    emit_particles()\n"
    "    apicMapPartsToMAC(flags=flags, vel=vel, parts=parts, mass=mass, **particle_data)\n"
    "    extrapolateMACFromWeight(vel=vel, distance=2, weight=mass)\n"
    "    markFluidCells(parts=parts, flags=flags)\n"
    "    addGravity(flags=flags, vel=vel, gravity=gravity, scale=False)\n"
    "    setWallBcs(flags=flags, vel=vel)\n"
    "    apply_viscosity()\n"
    "    computePressureRhs(rhs=rhs, vel=vel, pressure=pressure, flags=flags)\n"
    "    solvePressureSystem(rhs=rhs, vel=vel, pressure=pressure, flags=flags,\n"
    "                        cgAccuracy=1e-3 * rhs.getMaxAbs())\n"
    "    correctVelocity(vel=vel, pressure=pressure, flags=flags)\n"
    "    setWallBcs(flags=flags, vel=vel)\n"
    "    extrapolateMACSimple(flags=flags, vel=vel)\n"
    "    apicMapMACGridToParts(flags=flags, vel=vel, parts=parts, **particle_data)\n"
    "    solver.step()\n"
    "with open(report, 'w') as file:\n"
    "    print(time.perf_counter() - started, file=file)\n"
    "os._exit(0) # Blender would abort on finding these grids still in use\n";

// The scene liquid-dam-break.
static const char DAM_BREAK[] =
    "size, dt, step_count = 1, 1 / 120, 120\n"
    "def create_liquid():\n"
    "    corner = vec3(2 + 0.4 * cells, 2 + 0.6 * cells, cells + 4)\n"
    "    return Box(parent=solver, p0=vec3(0), p1=corner).computeLevelset()\n"
    "emit_particles = apply_viscosity = lambda: None\n";

// It follows the values of viscous_pour.c. The high-viscosity solver needs a level set, has its
// default tolerance, and measures lengths in the grid's side.
static const char VISCOUS_POUR[] =
    "grids = {}\n"
    "def create_liquid():\n"
    "    scale = cells / size\n"
    "    nozzle = Cylinder(parent=solver, radius=radius * scale, z=vec3(0, 1, 0),\n"
    "                      center=vec3(2 + cells / 2, 3 + height * scale, 2 + cells / 2))\n"
    "    fine_solver = Solver(name='fine', gridSize=vec3(2 * (cells + 4)), dim=3)\n"
    "    grids.update(nozzle=nozzle, inflow=nozzle.computeLevelset(), fine_solver=fine_solver,\n"
    "                 velocity=vec3(0, -speed * scale * dt, 0), phi=solver.create(LevelsetGrid),\n"
    "                 volumes=fine_solver.create(RealGrid), viscosity=solver.create(RealGrid),\n"
    "                 index=solver.create(IntGrid), order=solver.create(ParticleIndexSystem))\n"
    "    grids['viscosity'].setConst(viscosity * dt * (scale / (cells + 4))**2)\n"
    "    low, high = [2 + cells / 2 + sign * radius * scale for sign in (-1, 1)]\n"
    "    thread = Box(parent=solver, p0=vec3(low, 0, low), p1=vec3(high, 2 + height * scale, "
    "high))\n"
    "    pool = Box(parent=solver, p0=vec3(0), p1=vec3(cells + 4, 2 + depth * scale, cells + 4))\n"
    "    liquid = pool.computeLevelset()\n"
    "    liquid.join(thread.computeLevelset())\n"
    "    return liquid\n"
    "def emit_particles():\n"
    "    grids['nozzle'].applyToGrid(grid=vel, value=grids['velocity'])\n"
    "    particle_data['partVel'].setSource(grid=vel, isMAC=True)\n"
    "    sampleLevelsetWithParticles(phi=grids['inflow'], flags=flags, parts=parts,\n"
    "                                discretization=2, randomness=0.2)\n"
    "def apply_viscosity():\n"
    "    phi, index, order = grids['phi'], grids['index'], grids['order']\n"
    "    gridParticleIndex(parts=parts, flags=flags, indexSys=order, index=index)\n"
    "    unionParticleLevelset(parts=parts, indexSys=order, flags=flags, index=index, phi=phi)\n"
    "    applyViscosity(flags=flags, phi=phi, vel=vel, volumes=grids['volumes'],\n"
    "                   viscosity=grids['viscosity'])\n"
    "    grids['nozzle'].applyToGrid(grid=vel, value=grids['velocity'])\n"
    "    setWallBcs(flags=flags, vel=vel)\n";

// The time is in seconds.
static double time_case(const Run *run, const char *values, const char *functions) {
    char script[sizeof SCRIPT + sizeof VISCOUS_POUR + MAX_SCENE_LENGTH];
    snprintf(script, sizeof script, "%s%s%s", values, functions, SCRIPT);
    char side[16], path[PATH_MAX], line[64];
    snprintf(side, sizeof side, "%d", run->benchmark->cells[0]);
    snprintf(path, sizeof path, "%s/seconds", run->directory);
    run_subprocess((const char *[]){"blender", "--background", "--factory-startup", "--threads",
                                    "1", "--python-expr", script, "--", side, path, nullptr});
    FILE *file = fopen(path, "r");
    if (!file)
        return 0;
    const double seconds = fgets(line, sizeof line, file) ? strtod(line, nullptr) : 0;
    fclose(file);
    return seconds;
}

double time_mantaflow(const Run *run) {
    return time_case(run, "", DAM_BREAK);
}

double time_mantaflow_pour(const Run *run) {
    const ViscousPour *pour = &VISCOUS_POUR_VALUES;
    char values[MAX_SCENE_LENGTH];
    snprintf(values, sizeof values,
             "size, depth, height, radius, speed, viscosity, dt, step_count = "
             "%g, %g, %g, %g, %g, %g, %g, %d\n",
             pour->size, pour->depth, pour->height, pour->radius, pour->speed, pour->viscosity,
             pour->step, pour->step_count);
    return time_case(run, values, VISCOUS_POUR);
}
