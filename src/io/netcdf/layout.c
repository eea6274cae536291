#include "io/netcdf/layout.h"

#include <math.h>
#include <string.h>

// The dye has its own grid, and a velocity component lies on the faces normal to its axis.
static int find_or_add_axis(RnLayout *layout, const char *field, int direction, int count) {
    const bool is_dye = strcmp(field, "dye") == 0;
    RnAxis axis = {.direction = direction,
                   .count = count,
                   .on_faces = !is_dye && count > layout->sim.cells[direction]};
    snprintf(axis.name, sizeof axis.name, "%c%s", "xyz"[direction],
             is_dye          ? "_dye"
             : axis.on_faces ? "_face"
                             : "");
    for (int k = 0; k < layout->axis_count; k++)
        if (strcmp(layout->axes[k].name, axis.name) == 0)
            return k;
    layout->axes[layout->axis_count] = axis;
    return layout->axis_count++;
}

static void add_variable(RnLayout *layout, const RnFieldInfo *field, int channel) {
    RnVariable variable = {.field = *field,
                           .channel = channel,
                           .rank = field->rank - (field->channels > 1),
                           .shape = {1},
                           .offset = layout->value_count};
    snprintf(variable.name, sizeof variable.name, field->channels > 1 ? "%s_%d" : "%s", field->name,
             channel);
    for (int k = 0; k < layout->variable_count; k++)
        if (strcmp(layout->variables[k].name, variable.name) == 0)
            return;
    for (int k = 0; k < variable.rank; k++) {
        // A 2D field of a 3D model is horizontal: [z, x].
        const int direction = k == 0 ? layout->sim.dimensions - 1 : variable.rank - 1 - k;
        const int count = field->shape[field->rank - variable.rank + k];
        variable.axes[k] = find_or_add_axis(layout, field->name, direction, count);
        variable.shape[k + 1] = (size_t)count;
    }
    layout->variables[layout->variable_count++] = variable;
    layout->value_count += field->count / (size_t)field->channels;
}

RnStatus rn_build_layout(RnSim *sim, RnNames fields, RnLayout *layout) {
    RN_TRY(rn_sim_info(sim, &layout->sim));
    for (int k = 0; k < fields.count; k++) {
        RnFieldInfo field;
        RN_TRY(rn_find_field(sim, fields.names[k], &field));
        for (int channel = 0; channel < field.channels; channel++)
            add_variable(layout, &field, channel);
    }
    return RN_OK;
}

// `attributes` alternates names and values. An attribute with a null value is skipped.
static int put_text_attributes(int file, int id, const char *const *attributes) {
    for (; *attributes; attributes += 2)
        if (attributes[1])
            NC_TRY(rn_libnetcdf.nc_put_att_text(file, id, attributes[0], strlen(attributes[1]),
                                                attributes[1]));
    return NC_NOERR;
}

#define PUT_TEXT_ATTRIBUTES(id, ...)                                                               \
    put_text_attributes(file, id, (const char *const[]){__VA_ARGS__, nullptr})

static const char *get_unit_name(const RnMap *map) {
    const double unit = map->placed && !map->corner[0] && !map->corner[1] ? map->unit[0] : 1;
    return unit == 1000                 ? "km"
           : unit == 0.3048             ? "ft"
           : fabs(unit - 0.3048) < 1e-5 ? "US_survey_foot"
                                        : "m";
}

// The `axis` attribute is omitted: ParaView would read X and Y as longitude and latitude, and draw
// a globe.
static int define_axis(int file, const RnMap *map, bool is_2d, RnAxis *axis) {
    static const char *const geographic_names[][2] = {{"longitude", "degrees_east"},
                                                      {"latitude", "degrees_north"}};
    static const char *const projected_names[] = {"projection_x_coordinate",
                                                  "projection_y_coordinate"};
    const int direction = axis->direction % 2; // a map has no z
    const char *standard_name = map->in_degrees ? geographic_names[direction][0]
                                : is_2d         ? projected_names[direction]
                                                : nullptr;
    NC_TRY(rn_libnetcdf.nc_def_dim(file, axis->name, (size_t)axis->count, &axis->dimension));
    NC_TRY(rn_libnetcdf.nc_def_var(file, axis->name, NC_DOUBLE, 1, &axis->dimension, &axis->id));
    return PUT_TEXT_ATTRIBUTES(
        axis->id, "units", map->in_degrees ? geographic_names[direction][1] : get_unit_name(map),
        "standard_name", standard_name, "long_name", axis->name);
}

static double get_coordinate(const RnLayout *layout, const RnMap *map, const RnAxis *axis,
                             size_t k) {
    const int direction = axis->direction;
    const double fraction =
        axis->on_faces ? (double)k / (axis->count - 1) : ((double)k + 0.5) / axis->count;
    const double position = layout->sim.origin[direction] + fraction * layout->sim.size[direction];
    return map->placed ? map->corner[direction] + position / map->unit[direction] : position;
}

static int define_variable(int file, const RnLayout *layout, bool has_crs, int time_dimension,
                           RnVariable *variable) {
    int dimensions[4] = {time_dimension};
    for (int k = 0; k < variable->rank; k++)
        dimensions[k + 1] = layout->axes[variable->axes[k]].dimension;
    NC_TRY(rn_libnetcdf.nc_def_var(file, variable->name, NC_FLOAT, variable->rank + 1, dimensions,
                                   &variable->id));
    return PUT_TEXT_ATTRIBUTES(variable->id, "units",
                               *variable->field.unit ? variable->field.unit : "1", "long_name",
                               variable->name, "grid_mapping", has_crs ? "crs" : nullptr);
}

// The file at `path` has no grid mapping if CF does not define the projection.
static int copy_grid_mapping(const char *path, int file, int crs) {
    int source, variable_count = 0, status = NC_NOERR;
    NC_TRY(rn_libnetcdf.nc__open(path, NC_NOWRITE, &(size_t){0}, &source));
    rn_libnetcdf.nc_inq_nvars(source, &variable_count);
    for (int variable = 0; variable < variable_count; variable++) {
        char name[NC_MAX_NAME + 1];
        if (rn_libnetcdf.nc_inq_attid(source, variable, "grid_mapping_name", nullptr) != NC_NOERR)
            continue;
        for (int k = 0; status == NC_NOERR &&
                        rn_libnetcdf.nc_inq_attname(source, variable, k, name) == NC_NOERR;
             k++)
            if (strcmp(name, "GeoTransform") != 0)
                status = rn_libnetcdf.nc_copy_att(source, variable, name, file, crs);
    }
    rn_libnetcdf.nc_close(source);
    return status;
}

// CF time has an epoch, so readers decode it as dates. `elapsed` stays in seconds.
int rn_define_layout(int file, const RnMap *map, RnLayout *layout) {
    char source[80], time_unit[80];
    int time_dimension, crs;
    snprintf(source, sizeof source, "Runnel %s, model %s", rn_version(), layout->sim.model);
    const RnText start = rn_format_date(layout->start_date); // CF has a space for the T, and no Z
    snprintf(time_unit, sizeof time_unit, "seconds since %.10s %.*s", start.text,
             (int)strlen(start.text) - 12, start.text + 11);
    NC_TRY(PUT_TEXT_ATTRIBUTES(NC_GLOBAL, "Conventions", "CF-1.8", "source", source));
    NC_TRY(rn_libnetcdf.nc_def_dim(file, "time", NC_UNLIMITED, &time_dimension));
    NC_TRY(rn_libnetcdf.nc_def_var(file, "time", NC_DOUBLE, 1, &time_dimension, &layout->time_id));
    NC_TRY(PUT_TEXT_ATTRIBUTES(layout->time_id, "units", time_unit, "calendar", "standard",
                               "standard_name", "time", "axis", "T"));
    for (int k = 0; k < layout->axis_count; k++)
        NC_TRY(define_axis(file, map, layout->sim.dimensions == 2, &layout->axes[k]));
    for (int k = 0; k < layout->variable_count; k++)
        NC_TRY(define_variable(file, layout, map->crs, time_dimension, &layout->variables[k]));
    NC_TRY(rn_libnetcdf.nc_def_var(file, "elapsed", NC_DOUBLE, 1, &time_dimension,
                                   &layout->elapsed_id));
    NC_TRY(PUT_TEXT_ATTRIBUTES(layout->elapsed_id, "units", "s", "long_name", "simulated time"));
    if (map->crs) {
        NC_TRY(rn_libnetcdf.nc_def_var(file, "crs", NC_INT, 0, nullptr, &crs));
        if (layout->grid_mapping_path)
            NC_TRY(copy_grid_mapping(layout->grid_mapping_path, file, crs));
        NC_TRY(PUT_TEXT_ATTRIBUTES(crs, "crs_wkt", map->crs, "spatial_ref", map->crs));
    }
    NC_TRY(rn_libnetcdf.nc_enddef(file));
    for (const RnAxis *axis = layout->axes; axis < layout->axes + layout->axis_count; axis++)
        for (size_t k = 0; k < (size_t)axis->count; k++)
            NC_TRY(rn_libnetcdf.nc_put_var1_double(
                file, axis->id, &k, &(double){get_coordinate(layout, map, axis, k)}));
    return NC_NOERR;
}

static int match_variable(int file, RnVariable *variable) {
    int rank, dimensions[4];
    NC_TRY(rn_libnetcdf.nc_inq_varid(file, variable->name, &variable->id));
    NC_TRY(rn_libnetcdf.nc_inq_varndims(file, variable->id, &rank));
    if (rank != variable->rank + 1)
        return NC_ENOTVAR;
    NC_TRY(rn_libnetcdf.nc_inq_vardimid(file, variable->id, dimensions));
    for (int k = 1; k < rank; k++) {
        size_t length;
        NC_TRY(rn_libnetcdf.nc_inq_dimlen(file, dimensions[k], &length));
        if (length != variable->shape[k])
            return NC_ENOTVAR;
    }
    return NC_NOERR;
}

int rn_match_layout(int file, const RnMap *map, RnLayout *layout) {
    int count, format;
    NC_TRY(rn_libnetcdf.nc_inq_format(file, &format));
    NC_TRY(rn_libnetcdf.nc_inq_nvars(file, &count));
    if (format != NC_FORMAT_64BIT_OFFSET ||
        count != 2 + layout->axis_count + layout->variable_count + (map->crs != nullptr))
        return NC_ENOTVAR;
    for (int k = 0; k < layout->variable_count; k++)
        NC_TRY(match_variable(file, &layout->variables[k]));
    NC_TRY(rn_libnetcdf.nc_inq_varid(file, "time", &layout->time_id));
    return rn_libnetcdf.nc_inq_varid(file, "elapsed", &layout->elapsed_id);
}
