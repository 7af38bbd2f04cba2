#include "analysis/galaxy_table.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/galaxy_measures.h"
#include "core/memory.h"
#include "core/vector.h"

/* Among more galaxies than this, only the separations from the first are listed. */
enum { MOST_PAIRED = 8 };

static size_t pair_leaders(size_t galaxies) { return galaxies > MOST_PAIRED ? 1 : galaxies; }

/* Takes over `name`, and quotes it as RFC 4180 says. */
static void add_column(char **header, char *name)
{
    const char *quote = strpbrk(name, ",\"") ? "\"" : "";
    string_append(header, ",%s", quote);
    for (const char *c = name; *c; c++)
        string_append(header, "%c%s", iscntrl((uint8_t)*c) ? '_' : *c, *c == '"' ? "\"" : "");
    string_append(header, "%s", quote);
    free(name);
}

bool galaxy_table_open(GalaxyTable *table, const Parameters *parameters, const SnapshotHeader *header,
                       Error *error)
{
    static const char *const of_centre[] = {"x", "y", "z", "vx", "vy", "vz"};
    *table = (GalaxyTable){.fractions = parameters->measure.fractions};
    while (parameters->measure.galaxies && !parameters->universe.periodic &&
           table->galaxies < MOST_GALAXY_NAMES && header->galaxy_names[table->galaxies][0])
        table->galaxies++;
    char *columns = memory_printf("time");
    for (size_t g = 0; g < table->galaxies; g++) {
        const char *name = header->galaxy_names[g];
        for (int k = 0; k < 6; k++)
            add_column(&columns, memory_printf("%s_%s", name, of_centre[k]));
        for (size_t f = 0; f < table->fractions.count; f++)
            add_column(&columns, memory_printf("%s_r%g", name, 100 * table->fractions.values[f]));
        add_column(&columns, memory_printf("%s_bound_mass", name));
    }
    for (size_t a = 0; a < pair_leaders(table->galaxies); a++)
        for (size_t b = a + 1; b < table->galaxies; b++)
            add_column(&columns,
                       memory_printf("%s_%s_separation", header->galaxy_names[a], header->galaxy_names[b]));
    const bool opened =
        !table->galaxies || table_open(&table->table, parameters->output.dir, "galaxies.csv", columns, error);
    free(columns);
    return opened;
}

bool galaxy_table_append(const GalaxyTable *table, const Snapshot *snapshot, const Residence *settled,
                         Error *error)
{
    if (!table->galaxies)
        return true;
    const size_t each = 7 + table->fractions.count;
    double *row = memory_allocate(1 + table->galaxies * (each + MOST_PAIRED), sizeof *row), *next = row;
    *next++ = snapshot->header.time;
    for (size_t g = 0; g < table->galaxies; g++, next += each) {
        const Members members = members_of(snapshot->bodies, settled, (uint16_t)(g + 1));
        const GalaxyMeasures measures =
            galaxy_measure(&members, snapshot->header.units.constant, table->fractions, next + 6);
        members_free(&members);
        memcpy(next, measures.centre.position, sizeof measures.centre.position);
        memcpy(next + 3, measures.centre.velocity, sizeof measures.centre.velocity);
        next[each - 1] = measures.bound_mass;
    }
    for (size_t a = 0; a < pair_leaders(table->galaxies); a++)
        for (size_t b = a + 1; b < table->galaxies; b++)
            *next++ = vector_distance(row + 1 + a * each, row + 1 + b * each);
    const bool appended = table_append(&table->table, row, (size_t)(next - row), error);
    free(row);
    return appended;
}
