#include "io/hdf5_access.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/text.h"

void hdf5_quieten(void) { H5Eset_auto2(H5E_DEFAULT, NULL, NULL); }

static herr_t take_first(unsigned depth, const H5E_error2_t *entry, void *context)
{
    Hdf5Reason *reason = context;
    if (depth == 0 && entry->desc)
        snprintf(reason->text, sizeof reason->text, "%.*s", (int)strcspn(entry->desc, "\n"), entry->desc);
    return 0;
}

Hdf5Reason hdf5_reason(void)
{
    Hdf5Reason reason = {"HDF5 gives no reason"};
    H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, take_first, &reason);
    return reason;
}

/* Negative where the file is damaged. The library also fails for a missing group, so we go down by steps. */
static htri_t attribute_exists(hid_t file, const char *group, const char *name)
{
    htri_t exists = true;
    for (size_t length = 0; exists > 0 && group[length];) {
        length += 1 + strcspn(group + length + 1, "/");
        char *step = text_copy((Text){group, length});
        exists = H5Lexists(file, step, H5P_DEFAULT);
        free(step);
    }
    return exists > 0 ? H5Aexists_by_name(file, group, name, H5P_DEFAULT) : exists;
}

size_t hdf5_get(Hdf5Input file, const char *group, const char *name, hid_t type, void *values, size_t room)
{
    if (!attribute_exists(file.id, group, name))
        return 0;
    const hid_t attribute = H5Aopen_by_name(file.id, group, name, H5P_DEFAULT, H5P_DEFAULT);
    const hid_t space = H5Aget_space(attribute);
    const hssize_t count = H5Sget_simple_extent_npoints(space);
    const bool read = count > 0 && (size_t)count <= room && H5Aread(attribute, type, values) >= 0;
    H5Sclose(space);
    H5Aclose(attribute);
    if (!read)
        error_input(
            file.error,
            "%s: /%s is damaged, or its %s has the wrong type or length; copy or write the file again",
            file.path, group, name);
    return read ? (size_t)count : 0;
}

bool hdf5_get_number(Hdf5Input file, const char *group, const char *name, double *value)
{
    return hdf5_get(file, group, name, H5T_NATIVE_DOUBLE, value, 1);
}

hid_t hdf5_string_type(size_t size)
{
    const hid_t type = H5Tcopy(H5T_C_S1);
    H5Tset_size(type, size);
    return type;
}

hid_t hdf5_create_group(hid_t file, const char *name)
{
    const hid_t creation = H5Pcreate(H5P_GROUP_CREATE);
    H5Pset_obj_track_times(creation, false); /* so that equal runs give equal files */
    const hid_t group = H5Gcreate2(file, name, H5P_DEFAULT, creation, H5P_DEFAULT);
    H5Pclose(creation);
    return group;
}

bool hdf5_put(hid_t object, const char *name, hid_t type, const void *values, hsize_t count)
{
    const hid_t space = count ? H5Screate_simple(1, &count, NULL) : H5Screate(H5S_SCALAR);
    const hid_t attribute = H5Acreate2(object, name, type, space, H5P_DEFAULT, H5P_DEFAULT);
    const bool written = H5Awrite(attribute, type, values) >= 0;
    H5Sclose(space);
    return H5Aclose(attribute) >= 0 && written;
}

bool hdf5_put_number(hid_t object, const char *name, double value)
{
    return hdf5_put(object, name, H5T_NATIVE_DOUBLE, &value, 0);
}

bool hdf5_put_integer(hid_t object, const char *name, int value)
{
    return hdf5_put(object, name, H5T_NATIVE_INT, &value, 0);
}

bool hdf5_put_string(hid_t object, const char *name, const char *value)
{
    const hid_t type = hdf5_string_type(strlen(value) + 1);
    const bool written = hdf5_put(object, name, type, value, 0);
    H5Tclose(type);
    return written;
}
