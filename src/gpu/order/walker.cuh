/* The state of a warp in the walk. A block is one warp.
 *
 * Whatever describes the sink at hand is the same in all lanes. One lane writes it to memory,
 * and the others read it after the next __syncwarp().
 *
 * The including file says whether this is the walk of a split's SHORT_RANGE. */
#pragma once

#include "gpu/order/common.cuh"

namespace
{

/* No heap is deeper, and a leaf can then shed one body at a time. */
enum { HEAP_DEPTH = 28, SINK_DEPTH = HEAP_DEPTH + WARP + 2 };

/* A round takes sources from the top of the stack, and puts back at most twice as many. From STACK_FULL on it
 * takes one at a time, and the stack then grows by no more than the depth of the sources: that of a heap and
 * of the ranks above it. */
enum { STACK_FULL = 16 * WARP, STACK_ROOM = STACK_FULL + WARP + 3 * HEAP_DEPTH };

/* Interactions wait in lists of these sizes, which are emptied when a round might overfill them. */
enum { M2L_ROOM = 12 * WARP, P2L_ROOM = 2 * WARP, TILE_LEAVES = 8 };

/* Sinks that take sources together: a run or, of a run that fits the warp, those in some lanes. */
struct Part {
    SinkRun run;
    unsigned lanes;
    int parent; /* the frame that it inherits from */
};

/* What a sink passes to its parts. */
struct Frame {
    alignas(16) float local[LOCAL_STRIDE];
    Sink sink;
    const uint32_t *undecided;
    uint32_t undecided_count;
    uint32_t kept_end; /* of the lists of this sink and its ancestors */
    float cost;        /* for each body */
    bool has_local;
};

/* In global memory, of which only the start of each array is usually touched. The kept lists follow it. */
struct Scratch {
    Frame frames[SINK_DEPTH];
    Part pending[SINK_DEPTH];
};

/* A source of M2P: offset and radius, mass and softening, and coefficients.
 * An odd number of quads keeps the lanes that write them in different banks. */
enum { MULTIPOLE_HEAD = 6, MULTIPOLE_SIZE = (MULTIPOLE_HEAD + M2P_TERMS + 3) / 4 * 4 };
struct alignas(16) Multipole {
    float term[MULTIPOLE_SIZE | 4];
};

struct FarLists {
    alignas(16) float terms[WARP][WARP + 4]; /* by term and lane, to be summed over lanes */
    uint32_t m2l[M2L_ROOM], p2l[P2L_ROOM];
};

struct NearLists {
    float4 offset[WARP]; /* of the sink's bodies */
    uint32_t body[WARP];
    uint2 leaves[WARP]; /* first body and count */
    union {
        float4 points[TILE_LEAVES * LEAF_SIZE];
        Multipole multipoles[WARP];
    };
};

/* In shared memory. */
struct Workspace {
    Sink sink;
    uint32_t stack[STACK_ROOM];
    uint32_t steps[STEP_KINDS];
    int oldest_part;
    union {
        FarLists far;
        NearLists near;
    };
};

DEVICE_INLINE Workspace &workspace(void) { return shared_as<Workspace>(); }

/* With an order that the compiler knows. */
DEVICE_INLINE Acceptance rule_of(const WalkTask &task)
{
    Acceptance rule = task.rule;
    rule.order = ORDER;
    return rule;
}

DEVICE_INLINE void count_steps(WalkStep kind, unsigned steps)
{
    if (lane() == 0)
        workspace().steps[kind] += steps;
}

DEVICE_INLINE unsigned body_count(const Part &part)
{
    const unsigned length = (unsigned)span_length(part.run.span);
    return length > WARP ? length : __popc(part.lanes & ALL_LANES >> (WARP - length));
}

DEVICE_INLINE void body_offset(const WalkTask &task, uint32_t body, const double origin[3], float offset[3])
{
    for (int k = 0; k < 3; k++)
        offset[k] = (float)(__ldg(task.bodies.position[k] + body) * task.method.length_scale - origin[k]);
}

DEVICE_INLINE uint32_t image_bits(uint32_t id) { return SHORT_RANGE ? id >> IMAGE_SHIFT << IMAGE_SHIFT : 0; }

DEVICE_INLINE size_t node_of(uint32_t id) { return id - image_bits(id); }

/* The centre of the sink at hand, as this source's image sees it. */
DEVICE_INLINE void origin_for(const WalkTask &task, uint32_t id, double origin[3])
{
    for (int k = 0; k < 3; k++) {
        origin[k] = workspace().sink.centre[k];
        if (SHORT_RANGE)
            origin[k] -= __ldg(&task.shifts[id >> IMAGE_SHIFT][k]);
    }
}

/* A node relative to the sink at hand. Node 0 serves lanes that have none. */
DEVICE_INLINE Nodes load_node(const WalkTask &task, uint32_t id)
{
    const Node *node = task.sources.nodes + node_of(id);
    const double2 xy = __ldg((const double2 *)node->centre),
                  z_radius = __ldg((const double2 *)node->centre + 1);
    const float4 rest = __ldg((const float4 *)&node->spread);
    double origin[3];
    origin_for(task, id, origin);
    return Nodes{(float)(xy.x - origin[0]),
                 (float)(xy.y - origin[1]),
                 (float)(z_radius.x - origin[2]),
                 (float)z_radius.y,
                 rest.x,
                 rest.y,
                 larger(rest.z, workspace().sink.softening),
                 (vint)__float_as_uint(rest.w)};
}

DEVICE_INLINE void load_moments(const WalkTask &task, uint32_t id, float *moments)
{
    load_quads<STRIDE>(task.sources.moments + node_of(id) * STRIDE, moments);
}

/* Its first body, and their count with the bits of its image. */
DEVICE_INLINE uint2 load_leaf(const WalkTask &task, uint32_t id)
{
    const uint2 leaf = __ldg((const uint2 *)&task.sources.nodes[node_of(id)].first);
    return uint2{leaf.x, leaf.y | image_bits(id)};
}

/* Body j of a leaf, relative to the sink at hand. Past the last they are massless and far away. */
DEVICE_INLINE float4 load_leaf_point(const WalkTask &task, uint2 leaf, unsigned j)
{
    double origin[3];
    origin_for(task, leaf.y, origin);
    return j < leaf.y - image_bits(leaf.y) ? load_point(task.sources, task.method, leaf.x + j, origin)
                                           : float4{FAR_AWAY, 0, 0, 0};
}

/* Sources that have yet to be tested: the children of opened nodes, depth first, and then the
 * inherited ones. */
struct Queue {
    const uint32_t *undecided;
    unsigned left, height;
};

DEVICE_INLINE bool is_empty(const Queue &queue) { return queue.left + queue.height == 0; }

/* A source for each lane, or 0. */
DEVICE_INLINE uint32_t take_source(Queue *queue)
{
    const unsigned wanted = queue->height < STACK_FULL ? WARP : 1;
    const unsigned popped = min(queue->height, wanted), fresh = min(queue->left, wanted - popped);
    queue->height -= popped;
    const uint32_t id = lane() < fresh            ? queue->undecided[lane()]
                        : lane() < fresh + popped ? workspace().stack[queue->height + lane() - fresh]
                                                  : 0;
    queue->undecided += fresh;
    queue->left -= fresh;
    __syncwarp();
    return id;
}

DEVICE_INLINE void open_sources(Queue *queue, uint32_t child, bool opened)
{
    const unsigned lanes = lanes_where(opened);
    if (opened)
        for (unsigned side = 0; side < 2; side++)
            workspace().stack[queue->height + 2 * rank_among(lanes) + side] = child + side;
    queue->height += 2 * __popc(lanes);
    __syncwarp();
}

} // namespace
