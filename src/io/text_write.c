/* A table with a body on each row. Rows are of one width, so that each rank knows where its own go. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "io/notes.h"
#include "io/staged_file.h"
#include "io/writer.h"
#include "mpi/comm.h"

enum { ID_WIDTH = 20, AROUND_DECIMALS = 8 /* as in -1.e-100 */ };

typedef struct {
    char separator;
    int decimals;
    size_t length;
} RowShape;

static void print_row(const Bodies *bodies, size_t i, RowShape shape, char *row)
{
    const double numbers[] = {bodies->mass[i],        bodies->position[0][i], bodies->position[1][i],
                              bodies->position[2][i], bodies->velocity[0][i], bodies->velocity[1][i],
                              bodies->velocity[2][i]};
    row += sprintf(row, "%*" PRIu64 "%c%d", ID_WIDTH, bodies->id[i], shape.separator, bodies->type[i]);
    for (int n = 0; n < 7; n++)
        row += sprintf(row, "%c%*.*e", shape.separator, shape.decimals + AROUND_DECIMALS, shape.decimals,
                       numbers[n]);
    *row = '\n';
}

bool text_write(const Output *output, Error *error)
{
    const bool csv = output->format == FORMAT_CSV;
    RowShape shape = {.separator = csv ? ',' : ' ', .decimals = output->real_size == sizeof(float) ? 8 : 16};
    shape.length = ID_WIDTH + 2 + 7 * (size_t)(1 + shape.decimals + AROUND_DECIMALS) + 1;
    char *heading = notes_text(output->header, output->totals);
    string_append(&heading, "%s\n", csv ? "id,type,mass,x,y,z,vx,vy,vz" : "# id type mass x y z vx vy vz");
    const uint64_t start = strlen(heading), end = start + output->total * shape.length;
    StagedFile file;
    const bool begun = staged_begin(&file, output->path, end + strlen(CLOSING_NOTE), error);
    if (begun && comm_rank() == 0) {
        staged_write(&file, 0, heading, start, error);
        staged_write(&file, end, CLOSING_NOTE, strlen(CLOSING_NOTE), error);
    }
    free(heading);
    for (int type = 0; begun && type < TYPE_COUNT; type++) {
        Pieces pieces = pieces_begin(output, type, shape.length);
        while (error->status == STATUS_DONE && pieces_next(&pieces)) {
#pragma omp parallel for
            for (size_t i = 0; i < pieces.picked.count; i++)
                print_row(output->bodies, pieces.picked.index[i], shape,
                          (char *)pieces.buffer + i * shape.length);
            staged_write(&file, start + pieces.first_of_file * shape.length, pieces.buffer,
                         pieces.picked.count * shape.length, error);
        }
        pieces_end(&pieces);
    }
    return begun && staged_finish(&file, error);
}
