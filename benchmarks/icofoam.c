// Baseline: the lid-driven cavity in OpenFOAM's icoFoam. OpenFOAM is under the GPL, so it is only
// run as a subprocess, if it is installed.
#include "benchmark.h"

#include <stdlib.h>
#include <sys/stat.h>

// Reynolds number 1000, from rest to t = 60, at a Courant number of 0.8 on the lid. Each file
// begins by defining $cells and $step.
static const struct {
    const char *directory, *name, *class_name, *text;
} CASE_FILES[] = {
    {"system", "blockMeshDict", "dictionary",
     "vertices ((0 0 0) (1 0 0) (1 1 0) (0 1 0) (0 0 1) (1 0 1) (1 1 1) (0 1 1));\n"
     "blocks (hex (0 1 2 3 4 5 6 7) ($cells $cells 1) simpleGrading (1 1 1));\n"
     "boundary (lid {type wall; faces ((3 7 6 2));}\n"
     "  walls {type wall; faces ((0 4 7 3) (2 6 5 1) (1 5 4 0));}\n"
     "  ends {type empty; faces ((0 3 2 1) (4 5 6 7));});\n"},
    {"system", "controlDict", "dictionary",
     "startFrom startTime; startTime 0; stopAt endTime; endTime 60; deltaT $step;\n"
     "writeControl runTime; writeInterval 60; runTimeModifiable false;\n"},
    {"system", "fvSchemes", "dictionary",
     "ddtSchemes {default Euler;} gradSchemes {default Gauss linear;}\n"
     "divSchemes {default Gauss linear;} laplacianSchemes {default Gauss linear orthogonal;}\n"
     "interpolationSchemes {default linear;} snGradSchemes {default orthogonal;}\n"},
    {"system", "fvSolution", "dictionary",
     "solvers {p {solver GAMG; smoother GaussSeidel; tolerance 1e-6; relTol 0.05;}\n"
     "  pFinal {$p; relTol 0;}\n"
     "  U {solver smoothSolver; smoother symGaussSeidel; tolerance 1e-5; relTol 0;}}\n"
     "PISO {nCorrectors 2; nNonOrthogonalCorrectors 0; pRefCell 0; pRefValue 0;}\n"},
    {"constant", "transportProperties", "dictionary", "nu [0 2 -1 0 0 0 0] 0.001;\n"},
    {"0", "U", "volVectorField",
     "dimensions [0 1 -1 0 0 0 0]; internalField uniform (0 0 0);\n"
     "boundaryField {lid {type fixedValue; value uniform (1 0 0);}\n"
     "  walls {type noSlip;} ends {type empty;}}\n"},
    {"0", "p", "volScalarField",
     "dimensions [0 2 -2 0 0 0 0]; internalField uniform 0;\n"
     "boundaryField {lid {type zeroGradient;} walls {type zeroGradient;} ends {type empty;}}\n"},
};

static bool write_case(const char *root, int cells) {
    for (int k = 0; k < COUNT(CASE_FILES); k++) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s/%s", root, CASE_FILES[k].directory);
        mkdir(path, 0700);
        snprintf(path, sizeof path, "%s/%s/%s", root, CASE_FILES[k].directory, CASE_FILES[k].name);
        FILE *file = fopen(path, "w");
        if (!file)
            return false;
        fprintf(
            file,
            "FoamFile {version 2.0; format ascii; class %s; object %s;}\ncells %d; step %.12g;\n%s",
            CASE_FILES[k].class_name, CASE_FILES[k].name, cells, 0.8 / cells, CASE_FILES[k].text);
        if (fclose(file) != 0)
            return false;
    }
    return true;
}

static bool run_on_case(const char *program, const char *root) {
    return run_subprocess((const char *[]){program, "-case", root, nullptr});
}

// The time is in seconds.
double time_icofoam(const Run *run) {
    const char *root = run->directory;
    setenv("WM_PROJECT_DIR", "/usr/share/openfoam", 0); // Debian's path, unless already set
    if (!write_case(root, run->benchmark->cells[0]) || !run_on_case("blockMesh", root))
        return 0;
    const double start_time = get_wall_seconds();
    return run_on_case("icoFoam", root) ? get_wall_seconds() - start_time : 0;
}
