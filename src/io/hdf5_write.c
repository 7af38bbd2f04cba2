/* One HDF5 file, written by all ranks together. A rank that has an error goes on making the collective calls
 * until the others have heard of it. */
#include <math.h>
#include <stdio.h>
#include <unistd.h>

#include "io/hdf5_header.h"
#include "io/hdf5_shared.h"
#include "io/staged_file.h"
#include "io/writer.h"
#include "mpi/comm.h"

enum { METADATA_BYTES = 1 << 15 };

/* Its unit is a product of powers. Those of a and h apply to comoving bodies only. */
typedef struct {
    const char *name;
    double *const *columns; /* NULL for whole numbers */
    size_t width;
    const char *description; /* pynbody parses this, and needs the space after each power */
    double length, mass, velocity, a, h;
    Column whole;
} Quantity;

enum { MOST_QUANTITIES = 7 };

static size_t list_quantities(const Output *output, Quantity *list)
{
    const Bodies *bodies = output->bodies;
    size_t count = 0;
    list[count++] =
        (Quantity){"Coordinates", bodies->position, 3, "Position [U_L]", .length = 1, .a = 1, .h = -1};
    list[count++] = (Quantity){"Velocities", bodies->velocity, 3, "Velocity [U_V]", .velocity = 1, .a = 0.5};
    list[count++] = (Quantity){"Masses", &bodies->mass, 1, "Mass [U_M]", .mass = 1, .h = -1};
    list[count++] = (Quantity){"ParticleIDs", NULL, 1, "Identifier",
                               .whole = {.size = sizeof *bodies->id, .handle = (void *)&bodies->id}};
    if (output->labelled)
        list[count++] =
            (Quantity){"Galaxy", NULL, 1, "Galaxy of origin",
                       .whole = {.size = sizeof *bodies->galaxy, .handle = (void *)&bodies->galaxy}};
    if (output->parameters->output.acceleration)
        list[count++] =
            (Quantity){"Acceleration", bodies->acceleration, 3,       "Acceleration [U_V^2 U_L^-1 ]",
                       .length = -1,   .velocity = 2,        .a = -2, .h = 1};
    if (output->parameters->output.potential)
        list[count++] =
            (Quantity){"Potential", &bodies->potential, 1, "Potential [U_V^2 ]", .velocity = 2, .a = -1};
    return count;
}

static size_t number_size(const Output *output, const Quantity *quantity)
{
    return quantity->columns ? output->real_size : quantity->whole.size;
}

static hid_t number_type(const Output *output, const Quantity *quantity)
{
    if (!quantity->columns)
        return quantity->whole.size == sizeof(uint64_t) ? H5T_NATIVE_UINT64 : H5T_NATIVE_UINT16;
    return output->real_size == sizeof(float) ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE;
}

/* In GADGET-4's words, and again in those that pynbody knows. */
static bool put_units(hid_t dataset, const Quantity *quantity, const SnapshotHeader *header)
{
    const Units units = header->units;
    const double a = header->comoving ? quantity->a : 0, h = header->comoving ? quantity->h : 0;
    const double to_cgs = pow(units.length, quantity->length) * pow(units.mass, quantity->mass) *
                          pow(units.velocity, quantity->velocity);
    bool written = hdf5_put_number(dataset, "a_scaling", a);
    written &= hdf5_put_number(dataset, "h_scaling", h);
    if (!units_known(units))
        return written;
    written &= hdf5_put_number(dataset, "length_scaling", quantity->length);
    written &= hdf5_put_number(dataset, "mass_scaling", quantity->mass);
    written &= hdf5_put_number(dataset, "velocity_scaling", quantity->velocity);
    written &= hdf5_put_number(dataset, "to_cgs", to_cgs);
    written &= hdf5_put_string(dataset, "VarDescription", quantity->description);
    written &= hdf5_put_number(dataset, "CGSConversionFactor", to_cgs);
    written &= hdf5_put_number(dataset, "aexp-scale-exponent", a);
    written &= hdf5_put_number(dataset, "h-scale-exponent", h);
    return written;
}

static void write_piece(hid_t dataset, const Output *output, const Quantity *quantity, const Pieces *pieces,
                        Error *error)
{
    const void *rows = pieces->buffer;
    if (quantity->columns)
        pieces_encode(pieces, output, quantity->columns, quantity->width, error);
    else if (picked_are_consecutive(pieces->picked))
        rows = (char *)column_data(&quantity->whole) + *pieces->picked.index * quantity->whole.size;
    else
        column_gather(&quantity->whole, pieces->picked.index, pieces->picked.count, pieces->buffer);
    hdf5_expect(hdf5_write_rows(dataset, number_type(output, quantity), pieces->first_of_type,
                                pieces->picked.count, rows),
                output->path, error);
}

static void write_type(hid_t file, const Output *output, int type, Error *error)
{
    char name[24];
    snprintf(name, sizeof name, "PartType%d", type);
    const hid_t group = hdf5_create_group(file, name);
    Quantity quantities[MOST_QUANTITIES];
    hid_t datasets[MOST_QUANTITIES];
    const size_t count = list_quantities(output, quantities);
    for (size_t q = 0; q < count; q++) {
        datasets[q] = hdf5_create_dataset(group, quantities[q].name, number_type(output, &quantities[q]),
                                          output->totals[type], quantities[q].width,
                                          (unsigned)output->parameters->output.compression);
        hdf5_expect(datasets[q] >= 0 && put_units(datasets[q], &quantities[q], output->header), output->path,
                    error);
    }
    Pieces pieces = pieces_begin(output, type, 3 * sizeof(double));
    while (comm_agree(error) && comm_total(pieces_next(&pieces)))
        for (size_t q = 0; q < count; q++)
            write_piece(datasets[q], output, &quantities[q], &pieces, error);
    pieces_end(&pieces);
    for (size_t q = 0; q < count; q++)
        hdf5_expect(H5Dclose(datasets[q]) >= 0, output->path, error);
    H5Gclose(group);
}

static void write_file(const char *path, const Output *output, Error *error)
{
    const hid_t file = hdf5_create_shared(path);
    hdf5_expect(file >= 0, output->path, error);
    if (!comm_agree(error))
        return;
    hdf5_expect(hdf5_header_write(file, output->header, output->totals, output->parameters), output->path,
                error);
    for (int type = 0; type < TYPE_COUNT; type++)
        if (output->totals[type] && comm_agree(error))
            write_type(file, output, type, error);
    hdf5_expect(H5Fclose(file) >= 0, output->path, error);
}

uint64_t hdf5_size(const Output *output)
{
    Quantity quantities[MOST_QUANTITIES];
    uint64_t bytes = METADATA_BYTES;
    for (size_t q = list_quantities(output, quantities); q-- > 0;)
        bytes += output->total * quantities[q].width * number_size(output, &quantities[q]);
    return bytes;
}

bool hdf5_write(const Output *output, Error *error)
{
    StagedFile file;
    if (!staged_begin_tagged(&file, output->path, hdf5_size(output), error))
        return false;
    file.durable = output->durable;
    if (output->parameters->output.compression &&
        comm_rank() == 0) /* it would not use all that is reserved */
        hdf5_expect(!truncate(file.partial, 0), output->path, error);
    write_file(file.partial, output, error);
    return staged_finish(&file, error);
}
