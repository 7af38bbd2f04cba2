#include "core/parameter_table.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/memory.h"
#include "core/text.h"

#define FIELD(name) offsetof(Parameters, name)
#define GALAXY(name) offsetof(Galaxy, name)
#define CHOICES(...) .choices = ((const char *const[]){__VA_ARGS__, NULL})
#define BETWEEN(low, high) .range = {low, high, false}
#define ABOVE(low, high) .range = {low, high, true}
#define POSITIVE ABOVE(0, INFINITY)
#define NOT_NEGATIVE BETWEEN(0, INFINITY)
#define ANY BETWEEN(-INFINITY, INFINITY)

const Parameter parameter_table[] = {
    {"input.file", FIELD(input.file), KIND_PATH,
     .help =
         "Initial conditions, in any format that Orbis reads. Without it, [galaxy.NAME] sections describe "
         "the bodies."},
    {"input.columns", FIELD(input.columns), KIND_TEXT,
     .help = "The columns of a text table that has no header, such as m,x,y,z,vx,vy,vz. It may also have id "
             "and type, and skip for a column to leave out."},
    {"input.gas", FIELD(input.gas), KIND_CHOICE, "stop", CHOICES("stop", "collisionless"),
     .help = "What to do with gas (type 0), for which Orbis has no physics."},

    {"units.system", FIELD(units), KIND_CHOICE, "auto", .choices = unit_system_names,
     .help =
         "auto takes the input file's own units. nbody: G = 1. galactic: kpc, 1e10 Msun, km/s. "
         "cosmological: Mpc/h, 1e10 Msun/h, km/s. cosmological_kpc: the same with kpc/h. stellar: pc, Msun, "
         "km/s. solar: au, Msun, years. It says what the numbers mean, and converts none of them."},

    {"gravity.solver", FIELD(gravity.solver), KIND_CHOICE, "fmm", CHOICES("fmm", "tree", "direct"),
     .help = "The fast multipole method, a Barnes-Hut tree, or the exact sum over all pairs."},
    {"gravity.accuracy", FIELD(gravity.accuracy), KIND_NUMBER, "1e-3", BETWEEN(1e-5, 1e-1),
     .help = "For fmm: the 99th percentile of the relative force error, in each particle type."},
    {"gravity.theta", FIELD(gravity.theta), KIND_NUMBER, "0.5", ABOVE(0, 1),
     .help = "For tree: a node is used whole when its radius is under theta times its distance."},
    {"gravity.softening", FIELD(softening), KIND_LIST, NOT_NEGATIVE,
     .help =
         "The Plummer-equivalent length: one for all bodies, or a list from type 0 that reaches the highest "
         "type present. A pair uses the larger. Galaxy models derive their own; a file's bodies have no "
         "default."},
    {"gravity.kernel", FIELD(gravity.kernel), KIND_CHOICE, "spline", CHOICES("spline", "plummer"),
     .help = "The shape of the softening. The spline is Newtonian from 2.8 lengths outwards."},
    {"gravity.device", FIELD(gravity.device), KIND_CHOICE, "auto", CHOICES("auto", "cpu", "gpu"),
     .help = "Where forces are computed."},
    {"gravity.vectors", FIELD(gravity.vectors), KIND_CHOICE, "auto",
     CHOICES("auto", "avx512", "avx2", "portable"),
     .help = "The vector instructions of the CPU solver; auto takes the widest that the processor has."},

    {"mpi.balance", FIELD(gravity.balance), KIND_CHOICE, "interactions",
     CHOICES("interactions", "bodies", "volume"), .help = "What each rank gets an equal share of."},

    {"time.end", FIELD(time.end), KIND_NUMBER, ANY, .help = "The time at which the run ends."},
    {"time.step", FIELD(time.step), KIND_NUMBER, POSITIVE,
     .help = "The longest step. If not given, it is derived from the system."},
    {"time.min_step", FIELD(time.min_step), KIND_NUMBER, POSITIVE,
     .help = "The least step. A body that needs less stops the run. If not given, it is time.step / 2^40."},
    {"time.max_steps", FIELD(time.max_steps), KIND_COUNT, "0", NOT_NEGATIVE,
     .help = "End the run early, with a snapshot, after this many steps of all bodies; 0 for no limit."},
    {"time.eta", FIELD(time.eta), KIND_NUMBER, "0.012", POSITIVE,
     .help = "The accuracy of adaptive steps: dt = sqrt(2 eta softening / acceleration)."},
    {"time.integrator", FIELD(time.integrator), KIND_CHOICE, "leapfrog",
     CHOICES("leapfrog", "euler", "euler-cromer", "rk4", "adams1", "adams2", "adams3", "adams4", "adams5",
             "cash-karp", "dormand-prince", "verner", "fehlberg", "trapezoid", "lobatto", "gauss-legendre"),
     .help = "leapfrog gives each body its own step. The others share one step, which cash-karp, "
             "dormand-prince, verner and fehlberg control by time.tolerance."},
    {"time.tolerance", FIELD(time.tolerance), KIND_NUMBER, ABOVE(0, 1e-1),
     .help = "The relative error that one step of an embedded method may add. If not given, it is 1e-10 "
             "with exact forces, and gravity.accuracy / 100 with a tree."},
    {"time.precision", FIELD(time.precision), KIND_CHOICE, "double", CHOICES("double", "quad"),
     .help = "quad computes in 128-bit floats, with the direct solver and a shared step."},
    {"time.adaptive", FIELD(time.adaptive), KIND_SWITCH, "yes",
     .help = "With no, every step is exactly time.step."},

    {"output.dir", FIELD(output.dir), KIND_PATH, "output",
     .help = "The folder of a run's results. The default is in the working directory."},
    {"output.interval", FIELD(output.interval), KIND_NUMBER, POSITIVE,
     .help = "The simulation time between snapshots. The start and the end always get one."},
    {"output.times", FIELD(output.times), KIND_LIST, ANY,
     .help = "The times of snapshots, in increasing order, instead of output.interval."},
    {"output.diagnostics_interval", FIELD(output.diagnostics_interval), KIND_NUMBER, POSITIVE,
     .help = "The simulation time between rows of diagnostics.csv. If not given, every longest step."},
    {"output.format", FIELD(output.format), KIND_CHOICE, "auto",
     CHOICES("auto", "hdf5", "gadget2", "tipsy", "text", "csv"),
     .help = "For ic and convert; auto goes by the file's name: .hdf5, .gadget, .tipsy, .txt or .csv."},
    {"output.precision", FIELD(output.precision), KIND_CHOICE, "double", CHOICES("double", "single"),
     .help = "Of the numbers in snapshots. TIPSY files are always single."},
    {"output.compression", FIELD(output.compression), KIND_COUNT, "0", BETWEEN(0, 9),
     .help = "The lossless gzip level of HDF5 snapshots; 0 for none."},
    {"output.acceleration", FIELD(output.acceleration), KIND_SWITCH, "no",
     .help = "Whether a run's snapshots hold each body's acceleration."},
    {"output.potential", FIELD(output.potential), KIND_SWITCH, "no",
     .help = "Whether a run's snapshots hold each body's potential."},

    {"box.periodic", FIELD(universe.periodic), KIND_SWITCH, "no",
     .help = "Must be stated for a file that has a box. Runs have open boundaries, so they take only no."},
    {"box.size", FIELD(universe.box_size), KIND_NUMBER, POSITIVE,
     .help = "For convert: the side of the box, if the file lacks it."},

    {"cosmology.comoving", FIELD(universe.comoving), KIND_SWITCH, "no",
     .help =
         "Must be stated for a file that has a redshift. Runs take only no. For convert, yes says that the "
         "file's time is a scale factor."},
    {"cosmology.omega_matter", FIELD(universe.omega_matter), KIND_NUMBER, POSITIVE,
     .help = "For convert: today's density of matter over the critical one, if the file lacks it."},
    {"cosmology.omega_lambda", FIELD(universe.omega_lambda), KIND_NUMBER, NOT_NEGATIVE,
     .help = "For convert: the same for the cosmological constant."},
    {"cosmology.hubble", FIELD(universe.hubble), KIND_NUMBER, ABOVE(0, 2),
     .help = "For convert: h, the Hubble constant over 100 km/s/Mpc, if the file lacks it."},

    {"ic.seed", FIELD(seed), KIND_COUNT, "1", NOT_NEGATIVE,
     .help = "The same seed gives the same galaxies, on any number of ranks."},

    {GALAXY_SECTION ".model", GALAXY(model), KIND_CHOICE, "plummer", CHOICES("plummer"),
     .help = "A Plummer sphere in equilibrium, cut at 99.9% of its mass."},
    {GALAXY_SECTION ".bodies", GALAXY(bodies), KIND_COUNT, BETWEEN(1, 1e15),
     .help = "How many bodies, such as 1e6. Every galaxy must give it."},
    {GALAXY_SECTION ".mass", GALAXY(mass), KIND_NUMBER, "1", POSITIVE,
     .help = "The total mass of its bodies."},
    {GALAXY_SECTION ".radius", GALAXY(radius), KIND_NUMBER, "1", POSITIVE,
     .help = "The model's scale radius."},
    {GALAXY_SECTION ".position", GALAXY(position), KIND_VECTOR, "0, 0, 0", ANY,
     .help = "Of its centre of mass."},
    {GALAXY_SECTION ".velocity", GALAXY(velocity), KIND_VECTOR, "0, 0, 0", ANY,
     .help = "Of its centre of mass."},
    {GALAXY_SECTION ".type", GALAXY(type), KIND_COUNT, "1", BETWEEN(1, TYPE_COUNT - 1),
     .help = "The particle type of its bodies, which selects their softening and their group in snapshots."},
    {0},
};

static const char *last_part(const char *key)
{
    const char *dot = strrchr(key, '.');
    return dot ? dot + 1 : key;
}

const char *parameter_name(const Parameter *row) { return last_part(row->key); }

bool parameter_of_galaxy(const Parameter *row) { return text_starts_with(text_of(row->key), GALAXY_SECTION); }

bool parameter_starts_section(const Parameter *row)
{
    return row == parameter_table ||
           strncmp(row->key, row[-1].key, (size_t)(parameter_name(row) - row->key)) != 0;
}

/* A new string: the key as the table would spell it, with NAME for the middle of three parts. */
static char *table_key(const char *key)
{
    const char *dot = strchr(key, '.'), *name = last_part(key);
    if (!dot || name - dot < 3)
        return memory_printf("%s", key);
    return memory_printf("%.*s.NAME.%s", (int)(dot - key), key, name);
}

const Parameter *parameter_find(const char *key)
{
    char *wanted = table_key(key);
    const Parameter *row = parameter_table;
    while (row->key && strcasecmp(row->key, wanted) != 0)
        row++;
    free(wanted);
    return row->key ? row : NULL;
}

bool parameter_unknown(const char *key, const char *origin, Error *error)
{
    char *wanted = table_key(key);
    const Parameter *nearest = NULL;
    size_t least = 4;
    for (const Parameter *row = parameter_table; row->key; row++) {
        /* The right name in the wrong section is as near as a few wrong letters. */
        const size_t distance = spelling_distance(wanted, row->key);
        const size_t score = distance > 3 && !strcmp(last_part(key), parameter_name(row)) ? 3 : distance;
        if (score < least) {
            least = score;
            nearest = row;
        }
    }
    free(wanted);
    if (!nearest)
        return error_input(error, "%s: unknown key '%.200s'; `orbis help keys` lists them all", origin, key);
    return error_input(error, "%s: unknown key '%.200s'; did you mean '%s'?", origin, key, nearest->key);
}
