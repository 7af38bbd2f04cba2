#include "core/parameter_table.h"

#include <math.h>

#define FIELD(name) offsetof(Parameters, name)
#define GALAXY(name) "galaxy.NAME." #name, offsetof(Galaxy, name)
#define BACKGROUND(name) "background.NAME." #name, offsetof(BackgroundTerm, name)
#define CHOICES(...) .choices = ((const char *const[]){__VA_ARGS__, NULL})
#define BETWEEN(low, high) .range = {low, high, false}
#define ABOVE(low, high) .range = {low, high, true}
#define POSITIVE ABOVE(0, INFINITY)
#define NOT_NEGATIVE BETWEEN(0, INFINITY)
#define ANY BETWEEN(-INFINITY, INFINITY)
#define REDSHIFT ABOVE(-1, 1e6)
#define LENGTH .dimension = DIMENSION_LENGTH
#define MASS .dimension = DIMENSION_MASS
#define TIME .dimension = DIMENSION_TIME
#define SPEED .dimension = DIMENSION_SPEED
#define ANGLE .dimension = DIMENSION_ANGLE
#define SPHERES (FOR(MODEL_DISC) - 1)
#define DRAWN (SPHERES | FOR(MODEL_DISC))
#define PLACED (DRAWN | FOR(MODEL_FILE))
#define DISC_ONLY .models = FOR(MODEL_DISC)

const Parameter parameter_table[] = {
    {"input.file", FIELD(input.file), KIND_PATH,
     .help = "Initial conditions, in any format that Orbis reads. Without it, [galaxy.NAME] sections or "
             "ic.lattice describe the bodies."},
    {"input.columns", FIELD(input.columns), KIND_TEXT,
     .help = "The columns of a text table that has no header, such as m,x,y,z,vx,vy,vz. It may also have id "
             "and type, and skip for a column to leave out."},
    {"input.gas", FIELD(input.gas), KIND_CHOICE, "stop", CHOICES("stop", "collisionless"),
     .help = "What to do with gas (type 0), for which Orbis has no physics."},

    {"units.system", FIELD(units), KIND_CHOICE, "auto", .choices = unit_system_names,
     .help =
         "auto takes the input file's own units. nbody: G = 1. galactic: kpc, 1e10 Msun, km/s. "
         "cosmological: Mpc/h, 1e10 Msun/h, km/s. cosmological_kpc: the same with kpc/h. stellar: pc, Msun, "
         "km/s. solar: au, Msun, years. It says what bare numbers mean; quantities with a unit, such as 10 "
         "kpc, are converted to it."},

    {"gravity.solver", FIELD(gravity.solver), KIND_CHOICE, "fmm", CHOICES("fmm", "tree", "direct"),
     .help = "The fast multipole method, a Barnes-Hut tree, or the exact sum over all pairs."},
    {"gravity.accuracy", FIELD(gravity.accuracy), KIND_NUMBER, "1e-3", BETWEEN(1e-5, 1e-1),
     .help = "For fmm: the 99th percentile of the relative force error, in each particle type."},
    {"gravity.theta", FIELD(gravity.theta), KIND_NUMBER, "0.5", ABOVE(0, 1),
     .help = "For tree: a node is used whole when its radius is under theta times its distance."},
    {"gravity.softening", FIELD(softening), KIND_LIST, NOT_NEGATIVE, LENGTH,
     .help =
         "The Plummer-equivalent length: one for all bodies, or a list from type 0 that reaches the highest "
         "type present. A pair uses the larger. Galaxy models derive their own; a file's bodies have no "
         "default."},
    {"gravity.softening_cap", FIELD(softening_cap), KIND_LIST, POSITIVE,
     .help = "In a comoving run, gravity.softening is comoving, and this is the most that it may be as a "
             "physical length: one for all, or a list from type 0."},
    {"gravity.kernel", FIELD(gravity.kernel), KIND_CHOICE, "spline", CHOICES("spline", "plummer"),
     .help = "The shape of the softening. The spline is Newtonian from 2.8 lengths outwards."},
    {"gravity.device", FIELD(gravity.device), KIND_CHOICE, "auto", CHOICES("auto", "cpu", "gpu"),
     .help = "Where forces are computed."},
    {"gravity.vectors", FIELD(gravity.vectors), KIND_CHOICE, "auto",
     CHOICES("auto", "avx512", "avx2", "portable"),
     .help = "The vector instructions of the CPU solver; auto takes the widest that the processor has."},

    {"pm.mesh", FIELD(gravity.mesh), KIND_COUNT, "auto", BETWEEN(0, 16384), CHOICES("auto"),
     .help = "The cells a side of the mesh that supplies long-range gravity, or 0 for none. auto suits it to "
             "the number of bodies in a periodic box, and uses none with open boundaries."},
    {"pm.cutoff", FIELD(gravity.cutoff), KIND_NUMBER, BETWEEN(4, 64),
     .help = "The distance, in cells, beyond which the mesh supplies all of the force. If not given, it is "
             "derived from gravity.accuracy."},

    {"mpi.balance", FIELD(gravity.balance), KIND_CHOICE, "interactions",
     CHOICES("interactions", "bodies", "volume"), .help = "What each rank gets an equal share of."},
    {"mpi.loans", FIELD(gravity.loans), KIND_CHOICE, "auto", CHOICES("auto", "yes", "no"),
     .help =
         "Whether busy CPU ranks lend active bodies to idle ones, which pays with a few threads a rank. auto "
         "lends among 32 ranks or more, of up to 131,072 bodies each, if mpi.balance = interactions."},
    {"mpi.chunk_bytes", FIELD(chunk_bytes), KIND_COUNT, "1073741824", BETWEEN(4096, 2e9),
     .help = "The most that one message or one write carries. Lower it for an MPI library that fails on "
             "large ones."},

    {"time.end", FIELD(time.end), KIND_NUMBER, ANY, TIME,
     .help = "The time at which the run ends. In a comoving run, every time is a scale factor a, and every "
             "step and interval is in ln a."},
    {"time.end_redshift", FIELD(redshifts.end), KIND_NUMBER, REDSHIFT, .redshift_of = "time.end",
     .help = "Sets time.end from a redshift."},
    {"time.step", FIELD(time.step), KIND_NUMBER, POSITIVE, TIME,
     .help = "The longest step. If not given, it is derived from the system, or is 0.025 in a comoving run."},
    {"time.min_step", FIELD(time.min_step), KIND_NUMBER, POSITIVE, TIME,
     .help = "The least step. A body that needs less stops the run. If not given, it is time.step / 2^40."},
    {"time.max_steps", FIELD(time.max_steps), KIND_COUNT, "0", NOT_NEGATIVE,
     .help = "End the run early, with a snapshot, after this many steps of all bodies; 0 for no limit. A "
             "larger value continues it."},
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
    {"output.interval", FIELD(output.interval), KIND_NUMBER, POSITIVE, TIME,
     .help = "The simulation time between snapshots. The start and the end always get one."},
    {"output.times", FIELD(output.times), KIND_LIST, ANY, TIME,
     .help = "The times of snapshots, in increasing order, instead of output.interval."},
    {"output.redshifts", FIELD(redshifts.outputs), KIND_LIST, REDSHIFT, .redshift_of = "output.times",
     .help = "Sets output.times from redshifts, in any order."},
    {"output.diagnostics_interval", FIELD(output.diagnostics_interval), KIND_NUMBER, POSITIVE, TIME,
     .help = "The simulation time between rows of diagnostics.csv. If not given, render.interval, or else "
             "every longest step."},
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
    {"output.subsample", FIELD(output.subsample), KIND_NUMBER, "1", ABOVE(0, 1),
     .help = "The fraction of the bodies that a run's snapshots hold: always the same ones, with masses "
             "raised to make up for the rest. The first and the last snapshot are whole."},
    {"output.whole_every", FIELD(output.whole_every), KIND_COUNT, "0", NOT_NEGATIVE,
     .help = "With subsample: snapshots whose number is a multiple of this are whole too; 0 for none."},
    {"output.snapshots", FIELD(output.snapshots), KIND_SWITCH, "yes",
     .help = "With no, a run writes its logs and no snapshots, as a scaling study wants."},

    {"checkpoint.interval", FIELD(checkpoint.interval), KIND_NUMBER, "1800", NOT_NEGATIVE,
     .help = "The wall seconds between checkpoints; 0 writes one after every substep."},
    {"checkpoint.time_limit", FIELD(checkpoint.time_limit), KIND_NUMBER, POSITIVE,
     .help = "The wall seconds that this job may take. It stops ahead of them, with a checkpoint and status "
             "75. SLURM 23.02 and later tell a run their own limit."},
    {"checkpoint.final", FIELD(checkpoint.final), KIND_SWITCH, "yes",
     .help = "Whether the checkpoint at a run's end holds the bodies, so that the run can be extended."},

    {"box.periodic", FIELD(universe.periodic), KIND_SWITCH, "no",
     .help = "Whether space repeats in a cube from 0 to box.size. Must be stated for a file that has a box."},
    {"box.size", FIELD(universe.box_size), KIND_NUMBER, POSITIVE,
     .help = "The side of the box, if the file lacks it."},

    {"cosmology.comoving", FIELD(universe.comoving), KIND_SWITCH, "no",
     .help = "Whether the box expands, and the time is its scale factor. Must be stated for a file that has "
             "a redshift."},
    {"cosmology.omega_matter", FIELD(universe.omega_matter), KIND_NUMBER, ABOVE(0, 100),
     .help = "Today's density of all matter over the critical one, if the file lacks it."},
    {"cosmology.omega_lambda", FIELD(universe.omega_lambda), KIND_NUMBER, BETWEEN(-100, 100),
     .help =
         "The same for the cosmological constant. If a file has neither, the default is a flat universe."},
    {"cosmology.hubble", FIELD(universe.hubble), KIND_NUMBER, ABOVE(0, 2),
     .help = "h, the Hubble constant over 100 km/s/Mpc, if the file lacks it."},
    {"cosmology.sigma8", FIELD(universe.sigma8), KIND_NUMBER, ABOVE(0, 100),
     .help = "For ic.lattice: today's linear rms overdensity in spheres of 8 Mpc/h. A table has its own, and "
             "is rescaled only if this is given."},
    {"cosmology.omega_baryon", FIELD(universe.omega_baryon), KIND_NUMBER, BETWEEN(1e-6, 100),
     .help = "For ic.lattice without a table: the part of omega_matter that is baryons."},
    {"cosmology.spectral_index", FIELD(universe.spectral_index), KIND_NUMBER, ABOVE(0, 2),
     .help = "For ic.lattice without a table: the slope of the primordial spectrum."},

    {"ic.seed", FIELD(seed), KIND_COUNT, "1", NOT_NEGATIVE,
     .help = "The same seed gives the same bodies, on any number of ranks."},
    {"ic.lattice", FIELD(field.lattice), KIND_COUNT, BETWEEN(4, 65536),
     .help = "Generates a periodic, comoving box with this many bodies a side."},
    {"ic.time", FIELD(field.time), KIND_NUMBER, "0.02", ABOVE(0, 1),
     .help = "The scale factor at which that box starts, or a comoving file that has no time."},
    {"ic.redshift", FIELD(redshifts.start), KIND_NUMBER, BETWEEN(0, 1e6), .redshift_of = "ic.time",
     .help = "Sets ic.time from a redshift."},
    {"ic.order", FIELD(field.order), KIND_COUNT, "2", BETWEEN(1, 2),
     .help = "Of the Lagrangian perturbation theory; 1 is Zel'dovich's approximation."},
    {"ic.amplitudes", FIELD(field.amplitudes), KIND_CHOICE, "random", CHOICES("random", "fixed"),
     .help =
         "random draws a Gaussian field. fixed gives each wave exactly the mean power, and the same phase."},
    {"ic.spectrum", FIELD(field.spectrum), KIND_PATH,
     .help = "A table of the linear power spectrum, such as CAMB's matterpower.dat or CLASS's pk.dat. "
             "Without it, the fit of Eisenstein and Hu is used."},
    {"ic.spectrum_redshift", FIELD(field.spectrum_redshift), KIND_NUMBER, BETWEEN(0, 1e6),
     .help = "The redshift of that table. If not given, it is the one that CLASS wrote in it, or else 0."},

    {GALAXY(model), KIND_CHOICE, "plummer",
     CHOICES("plummer", "hernquist", "nfw", "king", "uniform", "disc", "file"), .models = PLACED,
     .help = "A sphere with isotropic velocities, an exponential disc in a live halo, or the bodies of a "
             "snapshot."},
    {GALAXY(bodies), KIND_COUNT, BETWEEN(1, 1e15), .models = DRAWN, .example = "1e5",
     .help = "How many bodies, such as 1e6. Every model but file must give it."},
    {GALAXY(mass), KIND_NUMBER, "1", POSITIVE, MASS, .models = DRAWN,
     .help = "The total mass of its bodies."},
    {GALAXY(radius), KIND_NUMBER, "1", POSITIVE, LENGTH, .models = DRAWN,
     .help = "The model's scale radius: the King radius for king, the edge for uniform, and the scale length "
             "for disc."},
    {GALAXY(position), KIND_VECTOR, ANY, LENGTH, .models = PLACED,
     .help = "Of its centre of mass; the origin if neither this nor an [orbit] is given."},
    {GALAXY(velocity), KIND_VECTOR, ANY, SPEED, .models = PLACED,
     .help = "Of its centre of mass; at rest if neither this nor an [orbit] is given."},
    {GALAXY(type), KIND_COUNT, "1", BETWEEN(1, TYPE_COUNT - 1), .models = SPHERES,
     .help = "The particle type of a sphere's bodies, which selects their softening and their group in "
             "snapshots."},
    {GALAXY(virial_ratio), KIND_NUMBER, "1", BETWEEN(0, 2), .models = SPHERES,
     .help = "Twice a sphere's kinetic energy over the depth of its potential energy: 1 in equilibrium, 0 at "
             "rest."},
    {GALAXY(concentration), KIND_NUMBER, "10", BETWEEN(1, 100), .models = FOR(MODEL_NFW) | FOR(MODEL_DISC),
     .help = "Of an NFW sphere or halo: the radius at which its taper starts, over its scale radius."},
    {GALAXY(w0), KIND_NUMBER, "6", BETWEEN(0.5, 16), .models = FOR(MODEL_KING),
     .help = "The depth of a King model's central potential, over sigma squared."},
    {GALAXY(disc_mass), KIND_NUMBER, POSITIVE, MASS, DISC_ONLY,
     .help = "The part of mass that is in the disc; a twentieth if not given. The halo has what the disc, "
             "bulge and black hole leave."},
    {GALAXY(height), KIND_NUMBER, POSITIVE, LENGTH, DISC_ONLY,
     .help = "The z0 of the disc's sech^2(z / z0) profile; a fifth of radius if not given."},
    {GALAXY(toomre_q), KIND_NUMBER, "1.5", BETWEEN(0.1, 5), DISC_ONLY,
     .help = "The least value of Toomre's Q in the disc."},
    {GALAXY(halo), KIND_CHOICE, "hernquist", CHOICES("hernquist", "nfw"), DISC_ONLY,
     .help = "The profile of a disc's halo."},
    {GALAXY(halo_radius), KIND_NUMBER, POSITIVE, LENGTH, DISC_ONLY,
     .help = "The scale radius of a disc's halo; if not given, 4 times radius for hernquist and 2.5 times "
             "for nfw."},
    {GALAXY(bulge_mass), KIND_NUMBER, "0", NOT_NEGATIVE, MASS, DISC_ONLY,
     .help = "The part of mass that is in a Hernquist bulge."},
    {GALAXY(bulge_radius), KIND_NUMBER, POSITIVE, LENGTH, DISC_ONLY,
     .help = "The scale radius of the bulge; a fifth of radius if not given."},
    {GALAXY(black_hole_mass), KIND_NUMBER, "0", NOT_NEGATIVE, MASS, DISC_ONLY,
     .help = "The part of mass that is in one body at the centre."},
    {GALAXY(star_share), KIND_NUMBER, "0.25", BETWEEN(0.001, 0.999), DISC_ONLY,
     .help = "The fraction of bodies that make up the disc and the bulge."},
    {GALAXY(inclination), KIND_NUMBER, "0", BETWEEN(-360, 360), ANGLE,
     .models = FOR(MODEL_DISC) | FOR(MODEL_FILE),
     .help = "The angle in degrees from the z axis to a disc's spin, or to a file's own z axis. In an "
             "[orbit], 0 is prograde and 180 retrograde."},
    {GALAXY(azimuth), KIND_NUMBER, "0", BETWEEN(-360, 360), ANGLE,
     .models = FOR(MODEL_DISC) | FOR(MODEL_FILE),
     .help = "Where that axis leans: the angle in degrees from the x axis, towards y."},
    {GALAXY(file), KIND_PATH, .models = FOR(MODEL_FILE), .example = "galaxy.hdf5",
     .help = "The snapshot of model file, in any format that Orbis reads."},
    {GALAXY(ids), KIND_TEXT, .models = FOR(MODEL_LABEL), .example = "1-10000",
     .help = "With input.file, and alone in its section: the IDs of this galaxy's bodies, such as 1-10000, "
             "20001-25000."},

    {"orbit.pericentre", FIELD(orbit.pericentre), KIND_NUMBER, NOT_NEGATIVE, LENGTH,
     .help = "The least distance that the first two galaxies would reach if they were points. They orbit "
             "anticlockwise in the x-y plane."},
    {"orbit.eccentricity", FIELD(orbit.eccentricity), KIND_NUMBER, NOT_NEGATIVE,
     .help = "With pericentre: 0 is a circle, and 1, the default, a parabola."},
    {"orbit.impact_parameter", FIELD(orbit.impact_parameter), KIND_NUMBER, NOT_NEGATIVE, LENGTH,
     .help =
         "Instead of pericentre: by how much the two would miss if they went straight on from the start."},
    {"orbit.speed", FIELD(orbit.speed), KIND_NUMBER, NOT_NEGATIVE, SPEED,
     .help = "With impact_parameter: their relative speed at the start."},
    {"orbit.separation", FIELD(orbit.separation), KIND_NUMBER, POSITIVE, LENGTH,
     .help = "Their distance at the start. If not given, it is derived from their sizes."},

    {BACKGROUND(model), KIND_CHOICE, "point",
     CHOICES("point", "plummer", "hernquist", "nfw", "miyamoto-nagai"), .example = "nfw",
     .help =
         "A fixed potential that acts on all bodies. Those of several sections add up. Each must give it."},
    {BACKGROUND(mass), KIND_NUMBER, POSITIVE, MASS, .example = "100",
     .help = "Its total mass; for nfw, the mass within concentration times radius."},
    {BACKGROUND(radius), KIND_NUMBER, POSITIVE, LENGTH, .models = ~FOR(BACKGROUND_POINT), .example = "10",
     .help = "Its scale radius; for miyamoto-nagai, a."},
    {BACKGROUND(height), KIND_NUMBER, POSITIVE, LENGTH, .models = FOR(BACKGROUND_MIYAMOTO_NAGAI),
     .example = "0.3", .help = "For miyamoto-nagai: b."},
    {BACKGROUND(concentration), KIND_NUMBER, BETWEEN(1, 100), .models = FOR(BACKGROUND_NFW), .example = "10",
     .help = "For nfw: the radius that holds mass, over the scale radius."},
    {BACKGROUND(position), KIND_VECTOR, "0, 0, 0", ANY, LENGTH, .help = "Of its centre."},

    {"measure.galaxies", FIELD(measure.galaxies), KIND_SWITCH, "yes",
     .help =
         "Whether a run with open boundaries, whose bodies belong to named galaxies, writes galaxies.csv."},
    {"measure.power", FIELD(measure.power), KIND_SWITCH, "yes",
     .help = "Whether a periodic run writes the power spectrum with each snapshot."},
    {"measure.power_mesh", FIELD(measure.power_mesh), KIND_COUNT, BETWEEN(4, 65536),
     .help = "The cells a side on which it is measured, rounded up to a quick size. If not given, about one "
             "cell a body."},
    {"measure.fractions", FIELD(measure.fractions), KIND_LIST, "0.1, 0.5, 0.9", BETWEEN(0.001, 0.999),
     .help = "The fractions of each galaxy's mass whose Lagrangian radii are measured."},

    {"render.interval", FIELD(render.interval), KIND_NUMBER, POSITIVE, TIME,
     .help =
         "The simulation time between the frames that a run draws as it goes. Without it, a run draws none."},
    {"render.width", FIELD(render.width), KIND_COUNT, "1920", BETWEEN(64, 8192),
     .help = "Of a picture, in pixels."},
    {"render.height", FIELD(render.height), KIND_COUNT, "1080", BETWEEN(64, 8192),
     .help = "Of a picture, in pixels."},
    {"render.extent", FIELD(render.extent), KIND_NUMBER, POSITIVE, LENGTH,
     .help =
         "The length that a picture's width spans. If not given, the galaxies of the first frame decide."},
    {"render.centre", FIELD(render.centre), KIND_VECTOR, ANY, LENGTH,
     .help = "The point in the middle of the picture. If not given, the background's centre, or the centre "
             "of mass in the first frame."},
    {"render.follow", FIELD(render.follow), KIND_TEXT,
     .help = "Instead of render.centre: the name of a galaxy, whose density centre stays in the middle."},
    {"render.direction", FIELD(render.direction), KIND_VECTOR, "0, 0, 1", ANY,
     .help =
         "From the centre towards the viewer. The z axis points up, or the y axis when the view is along z."},
    {"render.roll", FIELD(render.roll), KIND_NUMBER, "0", BETWEEN(-360, 360), ANGLE,
     .help = "Turns the scene anticlockwise, in degrees."},
    {"render.colour", FIELD(render.colour), KIND_CHOICE, "auto", CHOICES("auto", "galaxy", "component"),
     .help =
         "What the hue tells: the galaxy or the particle type. auto is galaxy when there are two or more."},
    {"render.types", FIELD(render.types), KIND_LIST, BETWEEN(0, TYPE_COUNT - 1),
     .help = "The particle types to show. If not given, all but types 1 and 5 of a galaxy that has stars "
             "(types 2 to 4)."},
    {"render.brightest", FIELD(render.brightest), KIND_NUMBER, POSITIVE,
     .help = "The surface density that is white, in the simulation's units. If not given, the peak of the "
             "first frame."},
    {"render.decades", FIELD(render.decades), KIND_NUMBER, BETWEEN(0.5, 12),
     .help = "The powers of ten in surface density from white down to black. If not given, as many as the "
             "bodies of the first frame resolve."},
    {"render.neighbours", FIELD(render.neighbours), KIND_NUMBER, "16", BETWEEN(0.1, 1e4),
     .help = "Each body is spread over an area that holds about this many. More is smoother."},
    {"render.annotate", FIELD(render.annotate), KIND_SWITCH, "yes",
     .help = "Whether pictures show the time and a scale bar."},
    {"render.frame_rate", FIELD(render.frame_rate), KIND_NUMBER, "24", BETWEEN(1, 240),
     .help = "Frames a second in a movie."},
    {0},
};
