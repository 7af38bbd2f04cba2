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
enum { M2L_ROOM = 12 * WARP, P2L_ROOM = 2 * WARP };

enum { TILE_LEAVES = 8, TILE_ROWS = TILE_LEAVES * LEAF_SIZE / WARP };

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

struct alignas(16) NearLeaf {
    uint2 bodies; /* as load_leaf() gives them */
    float softening;
    float reach; /* under a split, the greatest distance of a pair */
};

struct NearLists {
    float4 offset[WARP]; /* of the sink's bodies, with Receiver.mass */
    uint32_t body[WARP];
    NearLeaf waiting[2 * WARP];
    uint2 leaves[WARP]; /* of one softening */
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
        offset[k] = narrow(__ldg(task.bodies.position[k] + body) * task.method.length_scale - origin[k]);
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
    return Nodes{narrow(xy.x - origin[0]),
                 narrow(xy.y - origin[1]),
                 narrow(z_radius.x - origin[2]),
                 narrow(z_radius.y),
                 rest.x,
                 rest.y,
                 maximum(rest.z, workspace().sink.softening),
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

DEVICE_INLINE bool has_body(uint2 leaf, unsigned j) { return j < leaf.y - image_bits(leaf.y); }

/* Body j of a leaf, or its first. With a branch, the loads of several would not overlap. */
DEVICE_INLINE RawPoint load_leaf_body(const WalkTask &task, uint2 leaf, unsigned j)
{
    return load_raw_point(task.sources, leaf.x + (has_body(leaf, j) ? j : 0));
}

/* The same, relative to the sink at hand. Past the last they are massless and far away. */
DEVICE_INLINE float4 leaf_point(const WalkTask &task, uint2 leaf, unsigned j, const RawPoint &raw)
{
    double origin[3];
    origin_for(task, leaf.y, origin);
    const float4 point = point_from(raw, task.method, origin);
    return float4{choose(has_body(leaf, j), point.x, FAR_AWAY), point.y, point.z,
                  where(has_body(leaf, j), point.w)};
}

/* Sources that have yet to be tested: the children of opened nodes, depth first, and then the
 * inherited ones. */
struct Queue {
    unsigned left;   /* of the frame's undecided sources */
    unsigned height; /* of the stack */
};

DEVICE_INLINE bool is_empty(const Queue &queue) { return queue.left + queue.height == 0; }

/* Several rounds of inherited sources come to the stack at once, so that their loads overlap. */
DEVICE_INLINE void refill(const Frame *frame, Queue *queue)
{
    enum { ROWS = 4 };
    const unsigned fresh = min(queue->left, (unsigned)ROWS * WARP);
    queue->left -= fresh;
    const uint32_t *own = frame->undecided + queue->left + lane();
    uint32_t ids[ROWS];
#pragma unroll
    for (int row = 0; row < ROWS; row++)
        ids[row] = row * WARP < (int)(fresh - lane()) ? own[row * WARP] : 0;
#pragma unroll
    for (unsigned row = 0; row < ROWS; row++)
        workspace().stack[queue->height + row * WARP + lane()] = ids[row];
    queue->height += fresh;
    __syncwarp();
}

/* A source for each lane, or 0. */
DEVICE_INLINE uint32_t take_source(const Frame *frame, Queue *queue)
{
    if (queue->height < WARP && queue->left)
        refill(frame, queue);
    const unsigned popped = min(queue->height, queue->height < STACK_FULL ? (unsigned)WARP : 1);
    queue->height -= popped;
    const uint32_t id = lane() < popped ? workspace().stack[queue->height + lane()] : 0;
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
