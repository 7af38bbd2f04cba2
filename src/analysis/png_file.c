#include "analysis/png_file.h"

#include <png.h>
#include <string.h>
#include <zlib.h>

#include "core/memory.h"

static void append(png_structp writer, png_bytep data, size_t size)
{
    Png *png = png_get_io_ptr(writer);
    png->data = memory_reserve(png->data, &png->capacity, png->size + size, 1);
    memcpy((char *)png->data + png->size, data, size);
    png->size += size;
}

static void flush(png_structp writer) { (void)writer; }

static void fail(png_structp writer, png_const_charp reason)
{
    error_failure(png_get_error_ptr(writer), "libpng cannot encode the picture: %s", reason);
    png_longjmp(writer, 1);
}

void png_encode(Image image, Png *png, Error *error)
{
    png_structp writer = png_create_write_struct(PNG_LIBPNG_VER_STRING, error, fail, NULL);
    png_infop info = png_create_info_struct(writer);
    if (!info) {
        error_failure(error, "libpng cannot start; build Orbis again with the version that is installed");
    } else if (!setjmp(png_jmpbuf(writer))) {
        png_set_write_fn(writer, png, append, flush);
        png_set_IHDR(writer, info, (png_uint_32)image.width, (png_uint_32)image.height, 8, PNG_COLOR_TYPE_RGB,
                     PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
        png_set_sRGB(writer, info, PNG_sRGB_INTENT_PERCEPTUAL);
        /* Smooth pictures hold few repeats worth searching for, and the search would be most of their cost.
         */
        png_set_filter(writer, 0, PNG_FILTER_PAETH);
        png_set_compression_strategy(writer, Z_RLE);
        png_write_info(writer, info);
        for (size_t row = 0; row < image.height; row++)
            png_write_row(writer, image.rgb + 3 * image.width * row);
        png_write_end(writer, info);
    }
    png_destroy_write_struct(&writer, &info);
}
