#include "io/hdf5_shared.h"

enum { COMPRESSED_ROWS = 1 << 15 };

hid_t hdf5_create_shared(const char *path)
{
    hdf5_quieten();
    const hid_t access = H5Pcreate(H5P_FILE_ACCESS), creation = H5Pcreate(H5P_FILE_CREATE);
    H5Pset_fapl_mpio(access, MPI_COMM_WORLD, MPI_INFO_NULL);
    /* For attributes above 64 KiB, and for checksums on the file's own structure. */
    H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_V18);
    H5Pset_obj_track_times(creation, false); /* so that equal runs give equal files */
    const hid_t file = H5Fcreate(path, H5F_ACC_TRUNC, creation, access);
    H5Pclose(creation);
    H5Pclose(access);
    return file;
}

hid_t hdf5_create_dataset(hid_t group, const char *name, hid_t type, hsize_t rows, hsize_t width,
                          unsigned compression)
{
    const int rank = width > 1 ? 2 : 1;
    const hid_t space = H5Screate_simple(rank, (hsize_t[]){rows, width}, NULL);
    const hid_t creation = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_obj_track_times(creation, false);
    if (compression) {
        H5Pset_chunk(creation, rank, (hsize_t[]){rows < COMPRESSED_ROWS ? rows : COMPRESSED_ROWS, width});
        H5Pset_shuffle(creation);
        H5Pset_deflate(creation, compression);
    } else {
        H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER);
    }
    const hid_t dataset = H5Dcreate2(group, name, type, space, H5P_DEFAULT, creation, H5P_DEFAULT);
    H5Pclose(creation);
    H5Sclose(space);
    return dataset;
}

bool hdf5_write_rows(hid_t dataset, hid_t type, hsize_t first, hsize_t rows, const void *data)
{
    const hid_t in_file = H5Dget_space(dataset), transfer = H5Pcreate(H5P_DATASET_XFER);
    hsize_t extent[2] = {0};
    const int rank = H5Sget_simple_extent_dims(in_file, extent, NULL);
    extent[0] = rows;
    const hid_t in_memory = H5Screate_simple(rank, extent, NULL);
    H5Sselect_hyperslab(in_file, H5S_SELECT_SET, (hsize_t[]){first, 0}, NULL, extent, NULL);
    H5Pset_dxpl_mpio(transfer, H5FD_MPIO_COLLECTIVE);
    const bool written = H5Dwrite(dataset, type, in_memory, in_file, transfer, data) >= 0;
    H5Pclose(transfer);
    H5Sclose(in_memory);
    H5Sclose(in_file);
    return written;
}

void hdf5_expect(bool succeeded, const char *path, Error *error)
{
    if (!succeeded)
        error_failure(error, "cannot write %s (%s); check the disk and your quota", path, hdf5_reason().text);
}
