// Shares out a compute unit's registers and local memory among work-groups and their words.
#include "base/numbers.h"
#include "decode/opencl/ib.h"

enum {
    KB = 1024,
    BOARD_BYTES = KB, // the kernel's other local variables
    MAX_UNROLLED_EDGES = 1024,
    MAX_UNROLLED_DEGREE = 48,
    USUALLY_ROUNDED = 240,   // messages of a lane
    CACHED_BYTES = 136 * KB, // what each compute unit can keep in the second-level cache
    MOST_WARPS = 24,
    MOST_GROUPS = 16,
};

typedef struct Unit {
    int registers, lane_registers;
    int local_bytes, group_local_bytes;
} Unit;

// OpenCL reports neither registers nor all the local memory that NVIDIA's devices have.
static Unit describe_unit(const ParitasDeviceInfo *device) {
    const int reported = (int)PT_MIN(device->local_bytes, 256 * KB);
    switch (device->nvidia_capability) {
    case 0:
        return (Unit){64 * KB, 128, reported, reported};
    case 80:
        return (Unit){64 * KB, 255, 164 * KB, 160 * KB};
    case 86:
    case 89:
    case 120:
        return (Unit){64 * KB, 255, 100 * KB, 96 * KB};
    case 90:
    case 100:
        return (Unit){64 * KB, 255, 228 * KB, 224 * KB};
    default:
        return (Unit){64 * KB, 255, 64 * KB, reported};
    }
}

size_t pt_hoped_local_bytes(const ParitasDeviceInfo *device) {
    return (size_t)describe_unit(device).group_local_bytes;
}

// As much of the first `wanted` words as `bytes` hold. A block column is never divided.
static uint32_t local_prefix(const Layout *layout, uint32_t wanted, int bytes) {
    const uint32_t words = (uint32_t)(PT_MAX(bytes - BOARD_BYTES, 0) / layout->word_bytes);
    const uint32_t step = layout->shape.tabled ? 1 : layout->shape.ring;
    return PT_MIN(wanted, words / step * step);
}

static int warps_of(const Layout *layout) {
    return PT_CEIL_DIV((int)layout->shape.lanes, PT_WARP);
}

// Besides those for a row's edges; measured as the fewest that spill nothing. Rounded messages are
// unpacked into registers of their own, far ones are read early, and narrow parts seldom wrap.
static int other_registers(const Layout *layout, int registers) {
    return layout->messages > PT_USUALLY_FAR       ? 32
           : layout->messages > USUALLY_ROUNDED    ? 24
           : layout->max_degree < 16               ? 20
           : layout->parts > 2 && registers >= 255 ? 6
                                                   : 14;
}

// `words` are a lane's messages. Leaves are only read, so they are the first to leave the chip.
static Homes share_out(const Layout *layout, const Unit *unit, int groups, int words,
                       bool far_leaves) {
    const Shape *shape = &layout->shape;
    const int warps_each = PT_CEIL_DIV(groups * warps_of(layout), PT_SCHEDULERS);
    const int registers = unit->registers / PT_SCHEDULERS / warps_each / PT_WARP / 8 * 8;
    const int bytes =
        PT_MIN(unit->local_bytes / groups - (groups > 1 ? KB : 0), unit->group_local_bytes);
    const uint32_t wanted = far_leaves && !shape->tabled ? shape->first_column + shape->stored_words
                                                         : shape->first_message;
    Homes homes = {.groups_per_unit = groups,
                   .registers = PT_MIN(registers, unit->lane_registers),
                   .local_words = local_prefix(layout, wanted, bytes)};

    const int per_edge = layout->plan->settings.algorithm == PARITAS_SUM_PRODUCT ? 4 : 2;
    const int busy = per_edge * (int)layout->max_degree + other_registers(layout, registers);
    const int free_registers = PT_MAX(homes.registers - busy, 0) * 4 / layout->word_bytes;
    const int free_local =
        (PT_MAX(bytes - BOARD_BYTES, 0) / layout->word_bytes - (int)homes.local_words) /
        (int)shape->lanes;
    homes.in_registers = PT_MIN(words, free_registers);
    homes.in_local = PT_MIN(words - homes.in_registers, free_local);
    homes.in_global = words - homes.in_registers - homes.in_local;
    homes.spare_registers = free_registers - homes.in_registers;
    homes.possible = homes.registers > busy && homes.local_words > 0 &&
                     (!shape->tabled || homes.local_words == shape->first_message);
    return homes;
}

// Two or three warps a scheduler are enough, as a layer gives each much to do at once.
int pt_balanced_groups(int warps) {
    const int two = PT_MAX(2 * PT_SCHEDULERS / warps, 1),
              three = PT_MAX(3 * PT_SCHEDULERS / warps, 1);
    return 2 * three > 3 * two ? three : two;
}

// More warps hide more waiting, while messages in local memory compete with the posteriors.
static int choose_groups(const Layout *layout, const Unit *unit) {
    const int warps = warps_of(layout), messages = (int)layout->messages;
    int best = 1;
    for (int groups = 2; groups <= MOST_GROUPS && groups * warps <= MOST_WARPS; groups++) {
        const Homes homes = share_out(layout, unit, groups, messages, false);
        const bool on_chip =
            homes.in_global == 0 && homes.local_words == layout->shape.first_message;
        const bool needed = groups <= pt_balanced_groups(warps);
        if (homes.possible &&
            (needed || (on_chip && homes.in_local <= messages / (groups == 2 ? 3 : 8))))
            best = groups;
    }
    return best;
}

// Frees up to `words` words by rounding pairs of messages, and returns how many. Rows with a leaf
// suffer least from it.
static int round_messages(Layout *layout, int words) {
    int freed = 0;
    for (unsigned has_leaf = 2; has_leaf-- > 0;) {
        for (Layer *layer = layout->layers + layout->shape.layer_count; layer-- > layout->layers;) {
            if (layer->has_leaf != has_leaf)
                continue;
            const int pairs = PT_MIN((int)layer->degree / 2, words - freed);
            layer->rounded = 2 * (unsigned)pairs;
            freed += pairs;
        }
    }
    return freed;
}

// A stream of messages larger than the cache would never hit it, so only a share may stay there.
static int cached_quads(const Layout *layout, const Homes *homes) {
    const int far_bytes =
        homes->groups_per_unit * homes->in_global * (int)layout->shape.lanes * layout->word_bytes;
    return PT_MIN(8, (8 * CACHED_BYTES + far_bytes / 2) / far_bytes);
}

// If the columns do not fit, narrow groups gain more from being many than from holding a few.
static uint32_t general_local_words(const Layout *layout, const ParitasDeviceInfo *device) {
    const Shape *shape = &layout->shape;
    const int bytes = (int)PT_MIN(device->local_bytes, 256 * KB);
    const uint32_t words = local_prefix(layout, shape->first_message, bytes);
    return shape->lanes <= PT_WARP && words < shape->first_message / 2 ? 0 : words;
}

// For latency: messages follow the columns, by whole layers. Homes.local_words is all the room.
static void fill_local_memory(Layout *layout, const ParitasDeviceInfo *device) {
    Shape *shape = &layout->shape;
    const uint32_t lanes = PT_ROUND_UP(shape->lanes, PT_WARP);
    const int bytes = (int)PT_MIN(device->local_bytes, 256 * KB) - BOARD_BYTES -
                      (int)(layout->staged_words * sizeof(uint32_t));
    const uint32_t room = (uint32_t)(PT_MAX(bytes, 0) / layout->word_bytes / PT_WARP * PT_WARP);
    shape->first_message = PT_ROUND_UP(shape->first_message, PT_WARP);
    layout->homes.local_words = room;
    shape->local_words = PT_MIN(room, shape->first_message);
    for (const Layer *layer = layout->layers; layer < layout->layers + shape->layer_count &&
                                              shape->local_words + layer->degree * lanes <= room;
         layer++)
        shape->local_words += layer->degree * lanes;
}

void pt_layout_homes(Layout *layout, const ParitasDeviceInfo *device) {
    const Plan *plan = layout->plan;
    Shape *shape = &layout->shape;
    if (layout->entry) {
        fill_local_memory(layout, device);
        return;
    }
    shape->local_words = general_local_words(layout, device);
    if ((layout->messages == 0 && !pt_is_lookup(layout)) ||
        layout->edge_count > MAX_UNROLLED_EDGES || layout->max_degree > MAX_UNROLLED_DEGREE ||
        (shape->tabled && shape->first_message > 1 << 16))
        return;

    const Unit unit = describe_unit(device);
    const int groups = choose_groups(layout, &unit);
    int words = (int)layout->messages;
    // Textbook min-sum and tables keep to their documented arithmetic.
    const bool may_round = plan->arithmetic == PT_FP16 && !plan->textbook && !plan->ib;
    const bool far_leaves =
        share_out(layout, &unit, groups, words, false).in_global > (may_round ? words * 2 / 5 : 0);
    Homes homes = share_out(layout, &unit, groups, words, far_leaves);
    if (homes.possible && may_round) {
        words -= round_messages(layout, homes.in_global);
        homes = share_out(layout, &unit, groups, words, far_leaves);
    }
    if (homes.in_global > 0)
        homes.cached_quads = cached_quads(layout, &homes);
    layout->homes = homes;
}

// A group that has a compute unit to itself leaves it idle at each barrier, and during input and
// output. Two narrow ones take turns, and need less room for addresses and values in flight.
uint32_t pt_specialised_parts(const Layout *layout, const ParitasDeviceInfo *device) {
    const Shape *shape = &layout->shape;
    if (shape->tabled || shape->lanes != (uint32_t)layout->plan->z || layout->repeats ||
        layout->plan->ib || layout->homes.groups_per_unit > 1)
        return layout->parts;
    const Unit unit = describe_unit(device);
    for (uint32_t parts = 3; parts > 1; parts--) {
        Layout cut = *layout;
        cut.parts = parts;
        cut.shape.lanes /= parts;
        cut.messages *= parts;
        const Homes homes = share_out(&cut, &unit, 2, (int)cut.messages, false);
        if (shape->lanes % parts == 0 && warps_of(&cut) >= PT_SCHEDULERS && homes.possible &&
            homes.in_global == 0 && homes.local_words == shape->first_message &&
            homes.in_local <= (int)cut.messages / 4)
            return parts;
    }
    return layout->parts;
}
