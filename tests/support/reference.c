#include "support/reference.h"

#include <complex.h>

double *get_periodic_cell(Plane plane, int i, int j) {
    return &plane.values[(j % plane.ny + plane.ny) % plane.ny * plane.nx +
                         (i % plane.nx + plane.nx) % plane.nx];
}

double compute_mean(Plane plane) {
    double sum = 0;
    FOR_EACH_CELL(plane, i, j)
        sum += *get_periodic_cell(plane, i, j);
    return sum / plane.nx / plane.ny;
}

double compute_rms(Plane plane) {
    double sum = 0;
    FOR_EACH_CELL(plane, i, j)
        sum += pow(*get_periodic_cell(plane, i, j), 2);
    return sqrt(sum / plane.nx / plane.ny);
}

double interpolate_plane(Plane plane, double x, double y) {
    const int i = (int)floor(x), j = (int)floor(y);
    const double s = x - i, t = y - j;
    return (1 - s) * (1 - t) * *get_periodic_cell(plane, i, j) +
           s * (1 - t) * *get_periodic_cell(plane, i + 1, j) +
           (1 - s) * t * *get_periodic_cell(plane, i, j + 1) +
           s * t * *get_periodic_cell(plane, i + 1, j + 1);
}

Velocity allocate_velocity(const RnFlowDef *def) {
    const int nx = def->cells[0], ny = def->cells[1];
    return (Velocity){allocate_plane(nx, ny), allocate_plane(nx, ny), def->size[0] / nx,
                      def->size[1] / ny};
}

static Velocity allocate_velocity_like(Velocity w) {
    return (Velocity){allocate_plane(w.u.nx, w.u.ny), allocate_plane(w.u.nx, w.u.ny), w.hx, w.hy};
}

Plane compute_reference_divergence(Velocity w) {
    const Plane result = allocate_plane(w.u.nx, w.u.ny);
    FOR_EACH_CELL(result, i, j)
        *get_periodic_cell(result, i, j) =
            (*get_periodic_cell(w.u, i + 1, j) - *get_periodic_cell(w.u, i, j)) / w.hx +
            (*get_periodic_cell(w.v, i, j + 1) - *get_periodic_cell(w.v, i, j)) / w.hy;
    return result;
}

// Direct DFT of `line_count` lines of length n, with element stride `stride`.
static void compute_dft(double complex *values, size_t n, size_t stride, size_t line_count,
                        size_t line_stride, int sign) {
    double complex *roots = allocate_for_test(2 * n, sizeof *roots), *sums = roots + n;
    for (size_t k = 0; k < n; k++)
        roots[k] = cexp(I * (sign * TAU * (double)k / (double)n));
    for (size_t line = 0; line < line_count; line++, values += line_stride) {
        for (size_t k = 0; k < n; k++) {
            sums[k] = 0;
            for (size_t m = 0, root = 0; m < n; m++, root += root + k < n ? k : k - n)
                sums[k] += values[m * stride] * roots[root];
        }
        for (size_t k = 0; k < n; k++)
            values[k * stride] = sums[k];
    }
}

Velocity project_velocity(Velocity w) {
    const Plane p = compute_reference_divergence(w);
    const size_t nx = (size_t)p.nx, ny = (size_t)p.ny;
    double complex *modes = allocate_for_test(nx * ny, sizeof *modes);
    FOR_EACH_CELL(p, i, j)
        modes[j * p.nx + i] = *get_periodic_cell(p, i, j);
    compute_dft(modes, nx, 1, ny, nx, -1);
    compute_dft(modes, ny, nx, nx, 1, -1);
    FOR_EACH_CELL(p, i, j) {
        const double symbol = (2 * cos(TAU * i / p.nx) - 2) / (w.hx * w.hx) +
                              (2 * cos(TAU * j / p.ny) - 2) / (w.hy * w.hy);
        modes[j * p.nx + i] *= i || j ? 1 / (symbol * p.nx * p.ny) : 0;
    }
    compute_dft(modes, nx, 1, ny, nx, 1);
    compute_dft(modes, ny, nx, nx, 1, 1);
    FOR_EACH_CELL(p, i, j)
        *get_periodic_cell(p, i, j) = creal(modes[j * p.nx + i]);

    const Velocity result = allocate_velocity_like(w);
    FOR_EACH_CELL(p, i, j) {
        *get_periodic_cell(result.u, i, j) =
            *get_periodic_cell(w.u, i, j) -
            (*get_periodic_cell(p, i, j) - *get_periodic_cell(p, i - 1, j)) / w.hx;
        *get_periodic_cell(result.v, i, j) =
            *get_periodic_cell(w.v, i, j) -
            (*get_periodic_cell(p, i, j) - *get_periodic_cell(p, i, j - 1)) / w.hy;
    }
    return result;
}

void add_stream_function_curl(Velocity w, const RnModes *modes, const double *phases, double gain) {
    const Plane psi = allocate_plane(w.u.nx, w.u.ny);
    for (int m = 0; m < modes->wavenumbers.count; m++) {
        const double kx = modes->wavenumbers.cycles[m][0], ky = modes->wavenumbers.cycles[m][1];
        FOR_EACH_CELL(psi, i, j)
            *get_periodic_cell(psi, i, j) +=
                modes->amplitude / hypot(kx, ky) *
                sin(TAU * (kx * i / psi.nx + ky * j / psi.ny) + phases[m]);
    }
    FOR_EACH_CELL(psi, i, j) {
        *get_periodic_cell(w.u, i, j) +=
            gain * (*get_periodic_cell(psi, i, j + 1) - *get_periodic_cell(psi, i, j)) / w.hy;
        *get_periodic_cell(w.v, i, j) -=
            gain * (*get_periodic_cell(psi, i + 1, j) - *get_periodic_cell(psi, i, j)) / w.hx;
    }
}

typedef struct Point {
    double x, y;
} Point;

static Point sample_velocity(Velocity w, Point p) {
    return (Point){interpolate_plane(w.u, p.x / w.hx, p.y / w.hy - 0.5),
                   interpolate_plane(w.v, p.x / w.hx - 0.5, p.y / w.hy)};
}

static Point trace_backward(Velocity w, Point p, double dt) {
    const Point first = sample_velocity(w, p);
    const Point second =
        sample_velocity(w, (Point){p.x - dt / 2 * first.x, p.y - dt / 2 * first.y});
    return (Point){p.x - dt * second.x, p.y - dt * second.y};
}

Velocity advect_semi_lagrangian(Velocity w, double dt) {
    const Velocity result = allocate_velocity_like(w);
    FOR_EACH_CELL(w.u, i, j) {
        *get_periodic_cell(result.u, i, j) =
            sample_velocity(w, trace_backward(w, (Point){i * w.hx, (j + 0.5) * w.hy}, dt)).x;
        *get_periodic_cell(result.v, i, j) =
            sample_velocity(w, trace_backward(w, (Point){(i + 0.5) * w.hx, j * w.hy}, dt)).y;
    }
    return result;
}

Plane diffuse_plane(Plane f, double hx, double hy, double viscosity_dt) {
    const Plane result = allocate_plane(f.nx, f.ny);
    FOR_EACH_CELL(f, i, j) {
        const double along_x = *get_periodic_cell(f, i - 1, j) - 2 * *get_periodic_cell(f, i, j) +
                               *get_periodic_cell(f, i + 1, j);
        const double along_y = *get_periodic_cell(f, i, j - 1) - 2 * *get_periodic_cell(f, i, j) +
                               *get_periodic_cell(f, i, j + 1);
        *get_periodic_cell(result, i, j) =
            *get_periodic_cell(f, i, j) +
            viscosity_dt * (along_x / (hx * hx) + along_y / (hy * hy));
    }
    return result;
}

// In dye cell coordinates.
static Point find_dye_departure(Plane dye, Velocity w, int i, int j, double dt) {
    const double hx = w.hx * w.u.nx / dye.nx, hy = w.hy * w.u.ny / dye.ny;
    const Point p = trace_backward(w, (Point){(i + 0.5) * hx, (j + 0.5) * hy}, dt);
    return (Point){p.x / hx - 0.5, p.y / hy - 0.5};
}

static Plane advect_dye(Plane dye, Velocity w, double dt) {
    const Plane result = allocate_plane(dye.nx, dye.ny);
    FOR_EACH_CELL(dye, i, j) {
        const Point p = find_dye_departure(dye, w, i, j, dt);
        *get_periodic_cell(result, i, j) = interpolate_plane(dye, p.x, p.y);
    }
    return result;
}

// The limiter's bounds are discontinuous where a departure point crosses a grid line. Within
// rounding of one, either side is correct, and the result is NaN.
Plane advect_bounded_maccormack(Plane dye, Velocity w, double dt) {
    const Plane forward = advect_dye(dye, w, dt), result = advect_dye(forward, w, -dt);
    FOR_EACH_CELL(dye, i, j) {
        const Point p = find_dye_departure(dye, w, i, j, dt);
        double low = INFINITY, high = -INFINITY;
        for (int corner = 0; corner < 4; corner++) {
            const double value = *get_periodic_cell(dye, (int)floor(p.x) + corner % 2,
                                                    (int)floor(p.y) + (corner >> 1));
            low = fmin(low, value);
            high = fmax(high, value);
        }
        const double corrected =
            *get_periodic_cell(forward, i, j) +
            (*get_periodic_cell(dye, i, j) - *get_periodic_cell(result, i, j)) / 2;
        const bool is_on_grid_line = fabs(p.x - round(p.x)) < 1e-4 || fabs(p.y - round(p.y)) < 1e-4;
        *get_periodic_cell(result, i, j) = is_on_grid_line ? NAN : fmin(fmax(corrected, low), high);
    }
    return result;
}
