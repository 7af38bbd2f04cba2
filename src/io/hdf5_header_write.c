/* The groups are laid out so that pynbody and yt find the units with no arguments. Every call is made even
 * after one has failed, because they are collective. */
#include <stdlib.h>

#include "core/version.h"
#include "io/hdf5_header.h"

static bool put_cosmology(hid_t group, const SnapshotHeader *header)
{
    bool written = hdf5_put_number(group, "BoxSize", header->box_size);
    written &= hdf5_put_number(group, "Omega0", header->omega_matter);
    written &= hdf5_put_number(group, "OmegaLambda", header->omega_lambda);
    written &= hdf5_put_number(group, "HubbleParam", header->hubble > 0 ? header->hubble : 1);
    return written;
}

static bool write_header(hid_t file, const SnapshotHeader *header, const uint64_t *counts)
{
    const hid_t group = hdf5_create_group(file, "Header");
    bool written = hdf5_put(group, "NumPart_ThisFile", H5T_NATIVE_UINT64, counts, TYPE_COUNT);
    written &= hdf5_put(group, "NumPart_Total", H5T_NATIVE_UINT64, counts, TYPE_COUNT);
    written &=
        hdf5_put(group, "NumPart_Total_HighWord", H5T_NATIVE_UINT32, (uint32_t[TYPE_COUNT]){0}, TYPE_COUNT);
    written &= hdf5_put(group, "MassTable", H5T_NATIVE_DOUBLE, (double[TYPE_COUNT]){0}, TYPE_COUNT);
    written &= hdf5_put_integer(group, "NumFilesPerSnapshot", 1);
    written &= hdf5_put_number(group, "Time", header->time);
    written &= hdf5_put_number(group, "Redshift", header->redshift);
    written &= put_cosmology(group, header);
    return H5Gclose(group) >= 0 && written;
}

static bool write_units(hid_t file, const SnapshotHeader *header)
{
    const hid_t group = hdf5_create_group(file, "Parameters");
    const Units units = header->units;
    bool written = hdf5_put_integer(group, "ComovingIntegrationOn", header->comoving);
    if (units_known(units)) {
        written &= hdf5_put_number(group, "UnitLength_in_cm", units.length);
        written &= hdf5_put_number(group, "UnitMass_in_g", units.mass);
        written &= hdf5_put_number(group, "UnitVelocity_in_cm_per_s", units.velocity);
        written &= hdf5_put_number(group, "GravityConstantInternal", units.constant);
    }
    if (header->comoving)
        written &= put_cosmology(group, header);
    else if (units_known(units))
        written &= hdf5_put_number(group, "Time_GYR", header->time * units_time_in_gyr(units));
    return H5Gclose(group) >= 0 && written;
}

/* This attribute selects yt's Arepo reader, the only one of its GADGET readers that takes a file's units.
 * It would treat gas as a Voronoi mesh. */
static bool write_config(hid_t file)
{
    const hid_t group = hdf5_create_group(file, "Config");
    const bool written = hdf5_put_integer(group, "AMR", 0);
    return H5Gclose(group) >= 0 && written;
}

static bool put_galaxy_names(hid_t group, const SnapshotHeader *header)
{
    hsize_t count = 0;
    while (count < MOST_GALAXY_NAMES && header->galaxy_names[count][0])
        count++;
    const hid_t type = hdf5_string_type(GALAXY_NAME_SIZE);
    const bool written = !count || hdf5_put(group, "GalaxyNames", type, header->galaxy_names, count);
    H5Tclose(type);
    return written;
}

static bool write_provenance(hid_t file, const SnapshotHeader *header, const Parameters *parameters)
{
    const hid_t group = hdf5_create_group(file, "Orbis");
    char *text = parameters_text(parameters);
    bool written = hdf5_put_integer(group, "FormatVersion", SNAPSHOT_FORMAT_VERSION);
    written &= hdf5_put_string(group, "Build", "orbis " ORBIS_VERSION ", compiler " __VERSION__);
    written &= hdf5_put_string(group, "Parameters", text);
    written &= put_galaxy_names(group, header);
    free(text);
    return H5Gclose(group) >= 0 && written;
}

bool hdf5_header_write(hid_t file, const SnapshotHeader *header, const uint64_t counts[TYPE_COUNT],
                       const Parameters *parameters)
{
    bool written = write_header(file, header, counts);
    written &= write_units(file, header);
    written &= counts[0] || write_config(file);
    written &= write_provenance(file, header, parameters);
    return written;
}
