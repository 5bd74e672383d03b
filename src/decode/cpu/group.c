#include "decode/cpu/group.h"

#include <string.h>

#include "base/pages.h"

// One position of all frames, which is at most a vector.
typedef struct Lane {
    uint8_t items[64];
} Lane;

static size_t lane_bytes(const Layout *layout) {
    return (size_t)layout->frames * layout->kernels->item_bytes;
}

static void put_lane(const Sweep *sweep, Ring place, const uint8_t *items) {
    const Layout *layout = sweep->layout;
    uint8_t *at = sweep->memory + place.at + place.turn;
    memcpy(at, items, lane_bytes(layout));
    if (layout->wraps && place.turn < (Offset)layout->kernels->vector_bytes)
        memcpy(at + layout->ring_bytes, items, lane_bytes(layout));
}

// Puts a known 0 in a lane, and returns what was there.
static Lane hide_lane(const Sweep *sweep, Ring place) {
    Lane hidden;
    memcpy(hidden.items, sweep->memory + place.at + place.turn, lane_bytes(sweep->layout));
    put_lane(sweep, place, sweep->memory + sweep->layout->known);
    return hidden;
}

static void update_around_gap(const Sweep *sweep, const Segment *segment) {
    const Gap *gap = &sweep->layout->gap;
    const Lane hidden = hide_lane(sweep, gap->read);
    sweep->layout->update(sweep, segment);
    put_lane(sweep, gap->read, hidden.items);
    put_lane(sweep, gap->written, hidden.items);
}

// Takes a segment a few rows at a time, and in between asks for input at a rate that memory can
// keep up with.
static void update_and_fetch(Group *group, Segment rest) {
    enum { VECTORS_A_LINE = 3, VECTORS_A_PIECE = 16 * VECTORS_A_LINE };
    const Layout *layout = group->sweep.layout;
    while (rest.rows > 0 && group->ahead < group->ahead_end) {
        Segment piece = {.first_row = rest.first_row, .addresses = rest.addresses};
        size_t edges = 0;
        for (; rest.rows > 0 && edges * layout->vectors < VECTORS_A_PIECE;
             rest.rows--, piece.rows++)
            edges += (size_t)layout->rows[rest.first_row++].degree;
        rest.addresses += (uint32_t)(edges * (layout->vectors + 1));
        const size_t bytes = PT_MIN(edges * layout->vectors / VECTORS_A_LINE * PT_CACHE_LINE,
                                    (size_t)(group->ahead_end - group->ahead));
        pt_prefetch(group->ahead, bytes);
        group->ahead += bytes;
        layout->update(&group->sweep, &piece);
    }
    if (rest.rows > 0)
        layout->update(&group->sweep, &rest);
}

static void iterate(Group *group, const GroupLimits *limits) {
    Sweep *sweep = &group->sweep;
    const Layout *layout = sweep->layout;
    // Soft output takes the leaves' posteriors from the messages.
    sweep->drops_messages = sweep->iteration + 1 >= limits->iterations &&
                            !pt_output_is_soft(layout->plan->settings.output);
    sweep->limit = pt_int8_limit(layout->plan, sweep->iteration);
    sweep->late = pt_int8_is_late(layout->plan, sweep->iteration);
    if (layout->ib_rules)
        pt_take_ib_rules(sweep);
    if (pt_ib_floods(layout->plan))
        layout->kernels->ib_flood(sweep);
    for (const Copy *copy = layout->copies; copy < layout->copies + layout->copy_count; copy++)
        memcpy(sweep->memory + copy->to, sweep->memory + copy->from, copy->bytes);
    if (layout->layer_count > 0) {
        layout->kernels->update_waves(sweep);
        return;
    }
    const Segment *end = layout->segments + layout->segment_count;
    for (const Segment *segment = layout->segments; segment < end; segment++) {
        if (segment->first_row == layout->gap.row)
            update_around_gap(sweep, segment);
        else if (group->ahead < group->ahead_end)
            update_and_fetch(group, *segment);
        else
            layout->update(sweep, segment);
        if (segment->merges > 0)
            layout->kernels->merge(sweep, layout->merges + segment->first_merge, segment->merges);
    }
}

static uint64_t decoded_frames(const Group *group) {
    const Sweep *sweep = &group->sweep;
    const Layout *layout = sweep->layout;
    const Kernels *kernels = layout->kernels;
    if (layout->layer_count > 0)
        return kernels->lone_frame_is_decoded(sweep);
    const uint64_t all = UINT64_MAX >> (64 - layout->frames);
    const int32_t count = layout->check_count;
    const bool gap = count > 0 && layout->checks[count - 1] == layout->gap.row;
    uint64_t failed =
        kernels->unsatisfied(sweep, layout->checks, count - gap, all & ~group->running);
    if (gap && failed != all) {
        const Lane hidden = hide_lane(sweep, layout->gap.home);
        failed = kernels->unsatisfied(sweep, &layout->gap.row, 1, failed);
        put_lane(sweep, layout->gap.home, hidden.items);
    }
    return all & ~kernels->undecided(sweep, failed);
}

static void capture_leaves(const Sweep *sweep, uint64_t frames) {
    const Layout *layout = sweep->layout;
    const Plan *plan = layout->plan;
    for (int32_t column = plan->stored_columns; column < layout->result_blocks; column++) {
        const Leaf *leaf = &layout->leaves[column - plan->stored_columns];
        const bool gap = leaf->row == layout->gap.row;
        const Lane hidden = gap ? hide_lane(sweep, layout->gap.home) : (Lane){0};
        layout->kernels->leaf_posteriors(sweep, &layout->rows[leaf->row]);
        if (gap)
            put_lane(sweep, layout->gap.home, hidden.items);
        const Block spare = {{layout->spare_ring, leaf->turn}, column};
        layout->kernels->capture(sweep, &spare, 1, frames);
    }
}

void pt_group_capture(const Group *group, uint64_t frames) {
    const Layout *layout = group->sweep.layout;
    const int32_t stored = PT_MIN(layout->result_blocks, layout->plan->stored_columns);
    layout->kernels->capture(&group->sweep, layout->blocks, stored, frames);
    if (pt_output_is_soft(layout->plan->settings.output))
        capture_leaves(&group->sweep, frames);
}

static void record(Group *group, uint64_t frames, uint64_t decoded) {
    PT_FOR_EACH_FRAME(f, frames) {
        group->results[f] = (ParitasFrameResult){.status = decoded >> f & 1 ? PARITAS_FRAME_DECODED
                                                                            : PARITAS_FRAME_FAILED,
                                                 .iterations = group->sweep.iteration + 1};
    }
    const Layout *layout = group->sweep.layout;
    if (layout->layer_count > 0) // its homes are the woven frame
        return;
    // Frames that all end together need no copy.
    if (layout->homes_are_woven && frames == UINT64_MAX >> (64 - layout->frames) &&
        !layout->plan->settings.count_errors)
        group->kept = layout->blocks->ring.at;
    else {
        group->kept = layout->woven;
        pt_group_capture(group, frames);
    }
}

// Times are in iterations of the group. Starting again must cost less than was `wasted` on idle
// lanes so far, and less than may still be.
static bool gives_up(const Group *group, const GroupLimits *limits, double *wasted) {
    const double alone = limits->lone_share * __builtin_popcountll(group->running);
    if (alone == 0 || alone >= 1)
        return false;
    const int32_t done = group->sweep.iteration;
    const double again = alone * done;
    if (again < *wasted && 2 * again < (1 - alone) * (limits->iterations - done))
        return true;
    *wasted += 1 - alone;
    return false;
}

static void run_to_the_end(Group *group, const GroupLimits *limits) {
    const uint64_t started = group->running;
    for (double wasted = 0; group->running && !gives_up(group, limits, &wasted);
         group->sweep.iteration++) {
        iterate(group, limits);
        const bool last = group->sweep.iteration + 1 >= limits->iterations;
        const bool tested = group->sweep.iteration + 1 >= limits->first_test;
        const uint64_t decoded = tested ? decoded_frames(group) : 0;
        const uint64_t ending = last ? group->running : decoded;
        if (ending)
            record(group, ending, decoded);
        group->running &= ~ending;
    }
    pt_group_store(group, started & ~group->running);
}

static void run_until_stopped(Group *group, const GroupLimits *limits) {
    for (; group->running && group->sweep.iteration < limits->iterations;
         group->sweep.iteration++) {
        iterate(group, limits);
        const uint64_t decoded = decoded_frames(group);
        const int32_t done = group->sweep.iteration + 1;
        const bool all = done == limits->iterations || !limits->wants_a_look ||
                         limits->wants_a_look(limits->context, done);
        const uint64_t shown = all ? group->running : decoded;
        if (!shown)
            continue;
        record(group, shown, decoded);
        pt_group_store(group, shown);
        PT_FOR_EACH_FRAME(f, shown) {
            if (limits->stop(limits->context, f, &group->results[f]))
                group->running &= ~((uint64_t)1 << f);
        }
    }
}

uint64_t pt_decode_group(const Layout *layout, void *memory, const ParitasBatch *batch,
                         const GroupLimits *limits) {
    Group group;
    group.sweep = (Sweep){.layout = layout, .memory = memory, .rules = layout->rules};
    group.batch = batch;
    group.kept = layout->woven;
    group.ahead = limits->ahead;
    group.ahead_end = limits->ahead_bytes ? limits->ahead + limits->ahead_bytes : limits->ahead;
    pt_group_load(&group, limits->factors);
    if (limits->stop)
        run_until_stopped(&group, limits);
    else
        run_to_the_end(&group, limits);
    if (batch->results)
        memcpy(batch->results, group.results, batch->frames * sizeof *group.results);
    return limits->stop ? 0 : group.running;
}
