#pragma once

#include <stdio.h>

#include "runnel/scene.h"

// Writes a scene as YAML. With `omit_directories`, an input file appears under its base name only.
bool rn_emit_scene(const RnScene *scene, bool omit_directories, FILE *file);
