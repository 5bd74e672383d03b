#include "decode/opencl/layout.h"

#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/half.h"
#include "base/numbers.h"
#include "decode/opencl/ib.h"

enum {
    MAX_LANES = 512,
    MAX_DEGREE = 8192,
    // A lane keeps a few arrays of a row's length, which a CPU device puts on a thread's stack.
    MAX_EDGES_IN_FLIGHT = 1 << 14,
    MAX_NARROW_ROWS = 64,
};

// `value` is not negative. Halves are rounded to nearest, and flushed to 0 if subnormal.
uint32_t pt_word_bits(const Plan *plan, float value) {
    if (plan->arithmetic != PT_FP16)
        return (FloatBits){value}.bits;
    return value < 0x1p-14F ? 0 : pt_half_from_float(value) * 0x10001U;
}

// Far above any LLR that is in doubt, yet all messages of a column cannot outvote a known bit.
static float message_cap(const Plan *plan) {
    if (plan->ib)
        return PT_IB_LEVELS - 1;
    if (plan->settings.algorithm == PARITAS_SUM_PRODUCT)
        return plan->arithmetic == PT_FLOAT64 ? 512 : 64; // in bits
    if (plan->arithmetic == PT_FP16)
        return fminf(128, 8192 / (float)PT_MAX(plan->max_column_degree, 1));
    return plan->arithmetic == PT_FLOAT64 ? 0x1p36F : 0x1p14F;
}

void pt_layout_regions(Layout *layout, uint32_t lanes, uint32_t interleave, bool tabled) {
    const Plan *plan = layout->plan;
    const ParitasDecoderSettings *settings = &plan->settings;
    Shape *shape = &layout->shape;
    shape->lanes = lanes;
    shape->interleave = interleave;
    shape->tabled = tabled;
    shape->ring = (uint32_t)plan->z * interleave;
    // With rotations every region is whole rings, so that each block column has one home.
    shape->first_column = tabled ? lanes : plan->code->graph.gap_edge >= 0 ? shape->ring : 0;
    shape->stored_words = (uint32_t)plan->stored_columns * shape->ring;
    shape->column_words = (uint32_t)plan->columns * shape->ring;
    const uint32_t first_leaf = shape->first_column + shape->stored_words;
    const uint32_t leaf_words = shape->column_words - shape->stored_words;

    uint32_t end = first_leaf + leaf_words;
    if (settings->schedule == PARITAS_FLOODING) {
        shape->snapshot = end;
        end += first_leaf;
    }
    shape->first_syndrome = end;
    shape->syndrome_words = settings->syndromes ? (uint32_t)plan->row_count * shape->ring : 0;
    end += shape->syndrome_words;

    const PlanMap *output = &plan->output;
    const PlanRun *last = output->run_count ? &output->runs[output->run_count - 1] : NULL;
    const bool soft = pt_output_is_soft(settings->output);
    const bool outputs_leaves =
        last && (output->repeats || last->first + last->length > plan->stored_columns * plan->z);
    if (leaf_words && (settings->count_errors || (outputs_leaves && !soft))) {
        shape->leaf_bits = end - first_leaf;
        end += leaf_words;
    }
    if (leaf_words && soft) {
        shape->leaf_posteriors = end - first_leaf;
        end += leaf_words;
    }
    shape->first_message = end;
}

uint32_t pt_layout_interleave(const Plan *plan, uint32_t width, uint32_t max_lanes) {
    // A set runs until its slowest frame is done.
    const double cost_of_doubling = plan->settings.early_stop ? 0.12 : 0.03;
    // These messages fit in the registers of two warps a scheduler, but not in those of three.
    const bool needs_all_registers = plan->edge_count > 160 && plan->edge_count <= 220;
    uint32_t best = 1;
    double best_speed = 0;
    for (uint32_t f = 1; f <= PT_MAX_INTERLEAVE && width * f <= PT_MIN(max_lanes, 384); f++) {
        const int warps = (int)PT_CEIL_DIV(width * f, PT_WARP);
        const int groups = pt_balanced_groups(warps);
        const int places = PT_ROUND_UP(groups * warps, PT_SCHEDULERS);
        const double speed = (double)(width * f) * groups / places /
                             (1 + cost_of_doubling * log2(f)) *
                             (places > 2 * PT_SCHEDULERS && needs_all_registers ? 0.94 : 1);
        if (speed > best_speed) {
            best_speed = speed;
            best = f;
        }
    }
    return best;
}

Edge *pt_layout_add_layer(Layout *layout, uint32_t degree, bool has_leaf, float weight,
                          float offset) {
    const Plan *plan = layout->plan;
    const ParitasDecoderSettings *settings = &plan->settings;
    const bool in_steps = plan->textbook && settings->llr_type >= PARITAS_LLR_INT16;
    Layer *layer = &layout->layers[layout->shape.layer_count++];
    *layer = (Layer){.first_edge = layout->edge_count,
                     .degree = degree,
                     .has_leaf = has_leaf,
                     .weight = pt_word_bits(plan, weight),
                     .offset = offset / weight / (in_steps ? (float)settings->llr_step : 1),
                     .rounds = 1};
    for (uint32_t j = 0; j < degree; j++)
        layout->edges[layer->first_edge + j].weight = layer->weight;
    layout->edge_count += pt_layer_edges(layout, layer);
    layout->max_degree = PT_MAX(layout->max_degree, degree);
    layout->messages += degree;
    return &layout->edges[layer->first_edge];
}

// Into how many equal layers a block row is cut, or 0 if its checks are better taken singly.
static uint32_t row_parts(const Plan *plan, uint32_t max_lanes) {
    const uint32_t z = (uint32_t)plan->z;
    if (z == 1 || (z < PT_WARP && plan->row_count > MAX_NARROW_ROWS))
        return 0;
    const uint32_t fewest = PT_CEIL_DIV(z, max_lanes);
    for (uint32_t parts = fewest; parts <= 2 * fewest; parts++)
        if (z % parts == 0)
            return parts;
    return 0;
}

static uint32_t most_lanes(const Plan *plan, const ParitasDeviceInfo *device) {
    const uint32_t lanes = (uint32_t)PT_MIN(device->max_group_size, MAX_LANES);
    return PT_MIN(lanes, MAX_EDGES_IN_FLIGHT / (uint32_t)PT_MAX(plan->max_degree, 1));
}

// With 0 `parts`, checks are taken singly.
static ParitasStatus lay_out(Layout *layout, const Plan *plan, uint32_t parts,
                             const ParitasDeviceInfo *device, ParitasError *error) {
    layout->plan = plan;
    layout->parts = PT_MAX(parts, 1);
    layout->word_bytes = plan->arithmetic == PT_FLOAT64 ? 8 : 4;
    layout->frames_per_word = plan->arithmetic == PT_FP16 ? 2 : 1;
    const uint32_t max_lanes = most_lanes(plan, device);
    PT_TRY(parts ? pt_layout_rotations(layout, parts, max_lanes, error)
                 : pt_layout_tables(layout, max_lanes, error));

    Shape *shape = &layout->shape;
    if (plan->ib)
        pt_layout_ib(layout);
    shape->cap = pt_word_bits(plan, message_cap(plan));
    while (layout->layers[shape->gate_layer].has_leaf)
        shape->gate_layer++;
    pt_layout_homes(layout, device);
    // The specialised form rounds up to whole quads and cache lines.
    const uint64_t stride =
        layout->homes.possible || layout->entry ? PT_ROUND_UP(shape->lanes, PT_WARP) : shape->lanes;
    const uint64_t state_words =
        shape->first_message + 2 * PT_WARP + PT_ROUND_UP(layout->messages, PT_QUAD) * stride;
    if (state_words * (uint64_t)layout->word_bytes > PT_MIN(device->max_buffer_bytes, INT32_MAX))
        return PT_FAIL(error, PARITAS_ERROR_MEMORY, "this code is too large for %s", device->name);
    shape->state_words = (uint32_t)state_words;
    return PARITAS_OK;
}

ParitasStatus pt_gpu_layout_init(Layout *layout, const Plan *plan, const ParitasDeviceInfo *device,
                                 ParitasError *error) {
    PT_REQUIRE(plan->max_degree <= MAX_DEGREE, error,
               "a row has %d ones, and OpenCL decoders take at most %d; decode on the CPU",
               plan->max_degree, MAX_DEGREE);
    return lay_out(layout, plan, row_parts(plan, most_lanes(plan, device)), device, error);
}

ParitasStatus pt_layout_cut(Layout *layout, uint32_t parts, const ParitasDeviceInfo *device,
                            ParitasError *error) {
    if (parts == layout->parts)
        return PARITAS_OK;
    const Plan *plan = layout->plan;
    *layout = (Layout){.arena = layout->arena};
    return lay_out(layout, plan, parts, device, error);
}
