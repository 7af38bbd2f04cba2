#include <math.h>
#include <string.h>

#include "io/hdf5_header.h"

/* Codes disagree on the group that holds a number, and on its name. Any other value wins over a stated 0. */
static double find_number(Hdf5Input file, double absent, const char *const *names)
{
    static const char *const groups[] = {"Units", "Parameters", "Cosmology", "Header", NULL};
    for (; *names; names++)
        for (const char *const *group = groups; *group; group++) {
            double value;
            if (!hdf5_get_number(file, *group, *names, &value))
                continue;
            if (value != 0)
                return value;
            absent = 0;
        }
    return absent;
}

#define FIND_OR(file, absent, ...) find_number(file, absent, (const char *const[]){__VA_ARGS__, NULL})
#define FIND(file, ...) FIND_OR(file, 0, __VA_ARGS__)

static Units gadget_units(Hdf5Input file)
{
    return units_complete((Units){
        FIND(file, "UnitLength_in_cm", "UnitLength_In_CGS"), FIND(file, "UnitMass_in_g", "UnitMass_In_CGS"),
        FIND(file, "UnitVelocity_in_cm_per_s", "UnitVelocity_In_CGS"),
        FIND(file, "GravityConstantInternal", "Gravitational_Constant_In_Code_Units")});
}

static bool swift_unit_group(Hdf5Input file, const char *group, Units *units)
{
    double time;
    if (!hdf5_get_number(file, group, "Unit length in cgs (U_L)", &units->length) ||
        !hdf5_get_number(file, group, "Unit mass in cgs (U_M)", &units->mass) ||
        !hdf5_get_number(file, group, "Unit time in cgs (U_t)", &time))
        return false;
    units->velocity = units->length / time;
    return true;
}

static double unit_of_gravity(Units units)
{
    return units.length * units.velocity * units.velocity / units.mass;
}

/* SWIFT states G in the units that it ran in, which need not be those of its snapshots. */
static Units swift_units(Hdf5Input file, Units stated)
{
    Units internal = stated;
    swift_unit_group(file, "InternalCodeUnits", &internal);
    if (hdf5_get_number(file, "PhysicalConstants/InternalUnits", "newton_G", &stated.constant))
        stated.constant *= unit_of_gravity(internal) / unit_of_gravity(stated);
    return units_complete(stated);
}

/* SWIFT's comoving numbers have no h, its velocities are peculiar ones, and its time is the age. */
static void adopt_swift_cosmology(Hdf5Input file, Contents *contents)
{
    SnapshotHeader *header = &contents->header;
    if (!hdf5_get_number(file, "Header", "Scale-factor", &header->time))
        header->time = 1 / (1 + header->redshift);
    if (header->hubble == 0)
        header->hubble = 1;
    header->box_size *= header->hubble;
    contents->scale = (Scale){header->hubble, 1 / sqrt(header->time), header->hubble};
}

static bool take_box(Hdf5Input file, double *size)
{
    double sides[3] = {0};
    if (hdf5_get(file, "Header", "BoxSize", H5T_NATIVE_DOUBLE, sides, 3) == 3 &&
        (sides[0] != sides[1] || sides[0] != sides[2]))
        return error_input(
            file.error,
            "%s has a box of %g by %g by %g; make /Header/BoxSize a cube, or 0 for open boundaries",
            file.path, sides[0], sides[1], sides[2]);
    *size = sides[0];
    return true;
}

static void take_universe(Hdf5Input file, SnapshotHeader *header)
{
    hdf5_get_number(file, "Header", "Time", &header->time);
    hdf5_get_number(file, "Header", "Redshift", &header->redshift);
    header->omega_matter = FIND(file, "Omega0", "Omega_m", "Omega_Matter");
    if (header->omega_matter == 0)
        header->omega_matter = FIND(file, "Omega_cdm") + FIND(file, "Omega_b");
    const double flat = header->omega_matter > 0 ? 1 - header->omega_matter : 0;
    header->omega_lambda = FIND_OR(file, flat, "OmegaLambda", "Omega_lambda", "Omega_Lambda");
    header->hubble = header_hubble(FIND(file, "HubbleParam", "h"));
    double stated;
    const bool says = hdf5_get_number(file, "Parameters", "ComovingIntegrationOn", &stated) ||
                      hdf5_get_number(file, "Header", "ComovingIntegrationOn", &stated) ||
                      hdf5_get_number(file, "Cosmology", "Cosmological run", &stated);
    header->comoving = says ? stated != 0 : header_looks_comoving(header);
}

static bool take_counts(Hdf5Input file, Contents *contents)
{
    uint64_t totals[HEADER_TYPES] = {0};
    double masses[HEADER_TYPES] = {0};
    hdf5_get(file, "Header", "NumPart_Total", H5T_NATIVE_UINT64, totals, HEADER_TYPES);
    hdf5_get(file, "Header", "MassTable", H5T_NATIVE_DOUBLE, masses, HEADER_TYPES);
    hdf5_get(file, "Header", "NumFilesPerSnapshot", H5T_NATIVE_UINT64, &contents->files, 1);
    memcpy(contents->totals, totals, sizeof contents->totals);
    memcpy(contents->common_mass, masses, sizeof contents->common_mass);
    for (int type = TYPE_COUNT; type < HEADER_TYPES; type++)
        if (totals[type])
            return reader_refuse_type(file.path, type, file.error);
    return true;
}

static void take_galaxy_names(Hdf5Input file, SnapshotHeader *header)
{
    const hid_t type = hdf5_string_type(GALAXY_NAME_SIZE);
    hdf5_get(file, "Orbis", "GalaxyNames", type, header->galaxy_names, MOST_GALAXY_NAMES);
    H5Tclose(type);
    for (size_t g = 0; g < MOST_GALAXY_NAMES; g++)
        header->galaxy_names[g][GALAXY_NAME_SIZE - 1] = 0;
}

bool hdf5_header_read(Hdf5Input file, Contents *contents)
{
    if (H5Lexists(file.id, "Header", H5P_DEFAULT) == 0)
        return error_input(file.error,
                           "%s is HDF5, but not a GADGET-style snapshot; it needs /Header and /PartType1",
                           file.path);
    double version = 0;
    if (hdf5_get_number(file, "Orbis", "FormatVersion", &version) && version > SNAPSHOT_FORMAT_VERSION)
        return error_input(file.error,
                           "%s has format version %g, and this Orbis reads up to %d; update Orbis", file.path,
                           version, SNAPSHOT_FORMAT_VERSION);
    SnapshotHeader *header = &contents->header;
    if (!take_box(file, &header->box_size) || !take_counts(file, contents))
        return false;
    take_universe(file, header);
    take_galaxy_names(file, header);
    Units stated = {0};
    const bool swift = swift_unit_group(file, "Units", &stated);
    header->units = swift ? swift_units(file, stated) : gadget_units(file);
    if (swift && header->comoving)
        adopt_swift_cosmology(file, contents);
    contents->format = swift ? "SWIFT HDF5" : version > 0 ? "Orbis HDF5" : "GADGET HDF5";
    return file.error->status == STATUS_DONE;
}
