/* GADGET-style HDF5: a group /PartTypeN for each type, with a dataset for each quantity. Ranks read their
 * own rows independently, so this needs nothing of MPI. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/paths.h"
#include "io/encoding.h"
#include "io/hdf5_header.h"

typedef enum { FIELD_POSITION, FIELD_VELOCITY, FIELD_MASS, FIELD_ID, FIELD_GALAXY, FIELD_COUNT } Field;

/* With the other names that a quantity goes by. */
static const char *const names[FIELD_COUNT][4] = {{"Coordinates"},
                                                  {"Velocities", "Velocity"},
                                                  {"Masses", "Mass", "DynamicalMasses"},
                                                  {"ParticleIDs"},
                                                  {"Galaxy"}};
static const size_t widths[FIELD_COUNT] = {3, 3, 1, 1, 1};

typedef struct {
    char name[40];
    hid_t id; /* 0 if it is absent or not needed */
    hid_t memory_type;
    uint64_t rows;
    double largest_id; /* 0 where any value is an ID */
} Dataset;

typedef struct {
    const char *path;
    hid_t file;
    Dataset datasets[TYPE_COUNT][FIELD_COUNT];
} Hdf5;

static bool recognises(const Source *source)
{
    hdf5_quieten();
    return H5Fis_hdf5(source->path) > 0;
}

static bool find_dataset(const Hdf5 *hdf5, int type, Field field, Dataset *dataset)
{
    for (const char *const *name = names[field]; *name; name++) {
        snprintf(dataset->name, sizeof dataset->name, "/PartType%d/%s", type, *name);
        if (H5Lexists(hdf5->file, dataset->name, H5P_DEFAULT) > 0)
            return true;
    }
    return false;
}

static bool unreadable(const Hdf5 *hdf5, const Dataset *dataset, Error *error)
{
    return error_input(
        error, "%s: %s is damaged, or needs a filter that this HDF5 lacks (%s); write it again, uncompressed",
        hdf5->path, dataset->name, hdf5_reason().text);
}

/* Batches are smaller than chunks, which would be unpacked again for each unless the cache held a row of
 * them. */
static hid_t reopen_with_cache(const Hdf5 *hdf5, const Dataset *dataset, hid_t creation)
{
    hsize_t chunk[2] = {0};
    H5Pget_chunk(creation, 2, chunk);
    const hid_t access = H5Pcreate(H5P_DATASET_ACCESS);
    H5Pset_chunk_cache(access, H5D_CHUNK_CACHE_NSLOTS_DEFAULT, 4 * chunk[0] * sizeof(double), 1);
    H5Dclose(dataset->id);
    const hid_t reopened = H5Dopen2(hdf5->file, dataset->name, access);
    H5Pclose(access);
    return reopened;
}

/* The library reads zeros from a virtual dataset whose files are missing. */
static bool check_virtual_files(const Hdf5 *hdf5, hid_t creation, Error *error)
{
    size_t count = 0;
    H5Pget_virtual_count(creation, &count);
    for (size_t m = 0; m < count && error->status == STATUS_DONE; m++) {
        char name[4096] = "";
        H5Pget_virtual_filename(creation, m, name, sizeof name - 1);
        char *path = path_from(hdf5->path, name);
        if (!text_is(text_of(name), ".") && !path_is_file(path) && !path_is_file(name))
            error_input(error, "%s only refers to bodies in %s, which is missing; put it back", hdf5->path,
                        path);
        free(path);
    }
    return error->status == STATUS_DONE;
}

/* The library reads zeros where a writer stopped short of a chunk, or never began. */
static bool is_written(const Dataset *dataset, hid_t creation, size_t width)
{
    hsize_t chunk[2] = {1, 1}, stored = 0;
    if (H5Pget_layout(creation) != H5D_CHUNKED)
        return H5Dget_storage_size(dataset->id) > 0;
    H5Pget_chunk(creation, 2, chunk);
    const hid_t space = H5Dget_space(dataset->id);
    H5Dget_num_chunks(dataset->id, space, &stored);
    H5Sclose(space);
    return (double)stored >=
           ceil((double)dataset->rows / (double)chunk[0]) * ceil((double)width / (double)chunk[1]);
}

static bool check_storage(const Hdf5 *hdf5, size_t width, Dataset *dataset, Error *error)
{
    const hid_t creation = H5Dget_create_plist(dataset->id);
    const H5D_layout_t layout = H5Pget_layout(creation);
    H5D_fill_value_t fill = H5D_FILL_VALUE_DEFAULT;
    H5Pfill_value_defined(creation, &fill);
    if (layout == H5D_VIRTUAL)
        check_virtual_files(hdf5, creation, error);
    else if (dataset->rows && fill != H5D_FILL_VALUE_USER_DEFINED && !is_written(dataset, creation, width))
        error_input(error, "%s: %s claims %" PRIu64 " rows, but not all were written; write the file again",
                    hdf5->path, dataset->name, dataset->rows);
    else if (layout == H5D_CHUNKED)
        dataset->id = reopen_with_cache(hdf5, dataset, creation);
    H5Pclose(creation);
    return error->status == STATUS_DONE;
}

/* Numbers are read at the size that they have, since we widen them faster than the library does. */
static void choose_memory_type(Field field, Dataset *dataset)
{
    const hid_t stored = H5Dget_type(dataset->id);
    const bool narrow = H5Tget_size(stored) <= 4, whole = H5Tget_class(stored) == H5T_INTEGER;
    if (field == FIELD_GALAXY) {
        dataset->memory_type = H5T_NATIVE_UINT16;
    } else if (field != FIELD_ID) {
        dataset->memory_type = narrow && !whole ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE;
    } else if (!whole) { /* larger reals may have been rounded when they were stored */
        dataset->memory_type = H5T_NATIVE_DOUBLE;
        dataset->largest_id = (narrow ? 0x1p24 : 0x1p53) - 1;
    } else if (H5Tget_sign(stored) == H5T_SGN_2) {
        dataset->memory_type = H5T_NATIVE_INT64;
        dataset->largest_id = 0x1p63;
    } else {
        dataset->memory_type = narrow ? H5T_NATIVE_UINT32 : H5T_NATIVE_UINT64;
    }
    H5Tclose(stored);
}

static bool open_dataset(const Hdf5 *hdf5, Field field, Dataset *dataset, Error *error)
{
    dataset->id = H5Dopen2(hdf5->file, dataset->name, H5P_DEFAULT);
    if (dataset->id < 0)
        return unreadable(hdf5, dataset, error);
    const hid_t space = H5Dget_space(dataset->id);
    hsize_t extent[H5S_MAX_RANK] = {0, 1};
    const int rank = H5Sget_simple_extent_dims(space, extent, NULL);
    H5Sclose(space);
    dataset->rows = extent[0];
    if (rank < 1 || rank > 2 || (extent[0] && extent[1] != widths[field]))
        return error_input(error, "%s: %s has the wrong shape; give it a row of %zu for each body",
                           hdf5->path, dataset->name, widths[field]);
    choose_memory_type(field, dataset);
    return check_storage(hdf5, widths[field], dataset, error);
}

static bool open_type(Hdf5 *hdf5, int type, Contents *contents, Error *error)
{
    for (Field field = 0; field < FIELD_COUNT; field++) {
        Dataset *dataset = &hdf5->datasets[type][field];
        if (field == FIELD_MASS && contents->common_mass[type] != 0)
            continue;
        const bool found = find_dataset(hdf5, type, field, dataset);
        if (found && !open_dataset(hdf5, field, dataset, error))
            return false;
        if (field == FIELD_POSITION)
            contents->counts[type] = dataset->rows;
        if (!found && field < FIELD_ID && contents->counts[type])
            return error_input(error, "%s has no /PartType%d/%s; add it%s", hdf5->path, type, names[field][0],
                               field == FIELD_MASS ? ", or an entry in /Header/MassTable" : "");
        if (found && dataset->rows != contents->counts[type])
            return error_input(error,
                               "%s: %s has %" PRIu64 " rows, but Coordinates has %" PRIu64
                               "; give each a row for every body",
                               hdf5->path, dataset->name, dataset->rows, contents->counts[type]);
    }
    contents->has_ids |= contents->counts[type] && hdf5->datasets[type][FIELD_ID].id;
    return true;
}

static bool check_types(const Hdf5 *hdf5, const Contents *contents, Error *error)
{
    uint64_t stated[HEADER_TYPES] = {0};
    const bool says = hdf5_get((Hdf5Input){hdf5->file, hdf5->path, error}, "Header", "NumPart_ThisFile",
                               H5T_NATIVE_UINT64, stated, HEADER_TYPES);
    for (int type = 0; type < TYPE_COUNT; type++) {
        if (says && stated[type] != contents->counts[type])
            return error_input(error,
                               "%s: the header gives %" PRIu64
                               " bodies of type %d, but /PartType%d/Coordinates has %" PRIu64
                               "; correct NumPart_ThisFile, or write the file again",
                               hdf5->path, stated[type], type, type, contents->counts[type]);
        if (contents->has_ids && contents->counts[type] && !hdf5->datasets[type][FIELD_ID].id)
            return error_input(error, "%s has no /PartType%d/ParticleIDs; give IDs to all types or to none",
                               hdf5->path, type);
    }
    for (int type = TYPE_COUNT; type < HEADER_TYPES; type++)
        if (says ? stated[type] > 0 : find_dataset(hdf5, type, FIELD_POSITION, &(Dataset){0}))
            return reader_refuse_type(hdf5->path, type, error);
    return error->status == STATUS_DONE;
}

static bool open_hdf5(void *state, const Source *source, const InputSettings *input, Contents *contents,
                      Error *error)
{
    (void)input;
    Hdf5 *hdf5 = state;
    hdf5->path = source->path;
    const hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_sieve_buf_size(access, 0); /* it would copy each batch twice */
    hdf5->file = H5Fopen(source->path, H5F_ACC_RDONLY, access);
    if (hdf5->file < 0)
        error_input(error, "%s is truncated, damaged or still being written (%s); copy or write it again",
                    source->path, hdf5_reason().text);
    H5Pclose(access);
    if (hdf5->file < 0 || !hdf5_header_read((Hdf5Input){hdf5->file, hdf5->path, error}, contents))
        return false;
    for (int type = 0; type < TYPE_COUNT; type++)
        if (!open_type(hdf5, type, contents, error))
            return false;
    return check_types(hdf5, contents, error);
}

static bool read_rows(const Hdf5 *hdf5, Field field, const Batch *batch, Error *error)
{
    const Dataset *dataset = &hdf5->datasets[batch->type][field];
    const hsize_t start[2] = {batch->first_of_type, 0}, extent[2] = {batch->count, widths[field]};
    const hid_t in_file = H5Dget_space(dataset->id);
    const hid_t in_memory = H5Screate_simple(H5Sget_simple_extent_ndims(in_file), extent, NULL);
    H5Sselect_hyperslab(in_file, H5S_SELECT_SET, start, NULL, extent, NULL);
    const bool read =
        H5Dread(dataset->id, dataset->memory_type, in_memory, in_file, H5P_DEFAULT, batch->scratch) >= 0 ||
        unreadable(hdf5, dataset, error);
    H5Sclose(in_memory);
    H5Sclose(in_file);
    return read;
}

/* IDs that were stored with a sign or as reals have been read as such, and become unsigned in place. */
static bool check_ids(const Hdf5 *hdf5, const Dataset *dataset, const Batch *batch, Error *error)
{
    const bool reals = dataset->memory_type == H5T_NATIVE_DOUBLE;
    for (size_t i = 0; dataset->largest_id > 0 && i < batch->count; i++) {
        const double id =
            reals ? decode_real(&batch->id[i], sizeof id, false) : (double)(int64_t)batch->id[i];
        if (!(id >= 0 && id <= dataset->largest_id) || (reals && id != floor(id)))
            return error_input(error, "%s: row %" PRIu64 " of %s is %.17g; store IDs as integers from 0",
                               hdf5->path, batch->first_of_type + i + 1, dataset->name, id);
        if (reals)
            batch->id[i] = (uint64_t)id;
    }
    return true;
}

static bool read_hdf5(void *state, const Batch *batch, Error *error)
{
    const Hdf5 *hdf5 = state;
    for (Field field = 0; field < FIELD_COUNT; field++) {
        const Dataset *dataset = &hdf5->datasets[batch->type][field];
        if (!dataset->id)
            continue;
        if (!read_rows(hdf5, field, batch, error))
            return false;
        const size_t size = H5Tget_size(dataset->memory_type);
        const Encoding encoding = {size, size * widths[field], false};
        if (field == FIELD_GALAXY)
            memcpy(batch->galaxy, batch->scratch, batch->count * size);
        else if (field == FIELD_ID)
            decode_integers(batch->scratch, encoding, batch->count, batch->id);
        else if (field == FIELD_MASS)
            decode_reals(batch->scratch, encoding, batch->count, batch->mass);
        else
            decode_vectors(batch->scratch, encoding, batch->count,
                           field == FIELD_POSITION ? batch->position : batch->velocity);
    }
    return check_ids(hdf5, &hdf5->datasets[batch->type][FIELD_ID], batch, error);
}

static void close_hdf5(void *state)
{
    const Hdf5 *hdf5 = state;
    for (int type = 0; type < TYPE_COUNT; type++)
        for (Field field = 0; field < FIELD_COUNT; field++)
            if (hdf5->datasets[type][field].id > 0)
                H5Dclose(hdf5->datasets[type][field].id);
    if (hdf5->file > 0)
        H5Fclose(hdf5->file);
}

const Reader hdf5_reader = {.state_size = sizeof(Hdf5),
                            .recognises = recognises,
                            .open = open_hdf5,
                            .read = read_hdf5,
                            .close = close_hdf5};
