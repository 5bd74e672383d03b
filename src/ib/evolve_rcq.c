// Density evolution of RCQ: variables add integers, checks take the least magnitude, and each class
// of rows quantises that minimum.
#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/numbers.h"
#include "decode/ib_tables.h"
#include "ib/channel.h"
#include "ib/evolve.h"

enum {
    TOP = 127, // of a sum
    LEVELS = PT_IB_LEVELS,

    // A layered iteration over a degree distribution is followed in this many steps.
    LAYERED_SLICES = 5,
};
static const double NEGLIGIBLE = 1e-18;

// The density of a signed integer, given that the bit is 0. Only low .. high is valid.
typedef struct Sum {
    int low, high;
    double mass[2 * TOP + 1];
} Sum;

// The density of a magnitude; or its tails, where entry k is all from k on.
typedef struct Levels {
    Pair at[LEVELS];
} Levels;

typedef struct Variable {
    Sum prefix; // the channel and the messages of the first `done` edges
    int32_t done;
} Variable;

typedef struct Rcq {
    int slices;
    Levels *to_variable; // by edge type; the mean of the slices
    Levels *sliced;      // by slice, for a degree distribution
    Levels *to_check;    // tails, by edge type
    Levels *minima;      // by socket of one check
    Variable *variables;
    int32_t *variable_of; // each edge of a protograph
    uint8_t *thresholds, *values;
    Progress progress;
} Rcq;

static ParitasStatus init(Evolution *evolution, Arena *arena, ParitasError *error) {
    const Ensemble *ensemble = evolution->ensemble;
    ParitasIbArrays *arrays = &evolution->arrays;
    Rcq *rcq = NULL;
    PT_ALLOC(arena, rcq, 1, error);
    evolution->form = rcq;
    rcq->slices = arrays->schedule == PARITAS_LAYERED && !ensemble->protograph ? LAYERED_SLICES : 1;
    PT_ALLOC(arena, rcq->to_variable, ensemble->edge_types, error);
    PT_ALLOC(arena, rcq->sliced, rcq->slices, error);
    PT_ALLOC(arena, rcq->to_check, ensemble->edge_types, error);
    PT_ALLOC(arena, rcq->minima, ensemble->checks.max_degree, error);
    PT_ALLOC(arena, rcq->variables, ensemble->variables.count, error);
    PT_ALLOC(arena, rcq->variable_of, ensemble->edge_types, error);
    for (int32_t v = 0; v < ensemble->variables.count; v++)
        for (int32_t i = 0; i < ensemble->variables.nodes[v].sockets; i++)
            rcq->variable_of[ensemble->variables.nodes[v].edges[i]] = v;
    const size_t tables = (size_t)arrays->iterations * (size_t)arrays->row_classes;
    PT_ALLOC(arena, rcq->thresholds, tables << (arrays->bits - 1), error);
    PT_ALLOC(arena, rcq->values, tables << (arrays->bits - 1), error);
    arrays->thresholds = rcq->thresholds;
    arrays->values = rcq->values;
    return pt_quantiser_init(&evolution->quantiser, arena, PT_IB_CHANNEL_BINS, error);
}

static void channel_sum(const Evolution *evolution, ChannelMix mix, Sum *sum) {
    const ParitasIbArrays *arrays = &evolution->arrays;
    const int classes = 1 << (arrays->channel_bits - 1), top = arrays->channel_values[classes - 1];
    const double sent = 1 - mix.erased - mix.known;
    *sum = (Sum){.low = TOP - top, .high = mix.known > 0 ? 2 * TOP : TOP + top};
    sum->mass[TOP] = mix.erased;
    sum->mass[2 * (ptrdiff_t)TOP] = mix.known;
    for (int k = 0; k < classes; k++) {
        sum->mass[TOP + arrays->channel_values[k]] += sent * evolution->channel[k].right;
        sum->mass[TOP - arrays->channel_values[k]] += sent * evolution->channel[k].wrong;
    }
}

// Adds an independent message, saturating at +-top.
static void add_message(Sum *sum, const Levels *message, int top) {
    double padded[2 * (TOP + LEVELS) + 1] = {0};
    double *const out = padded + LEVELS;
    const double *const in = sum->mass;
    int low = sum->low, high = sum->high, reach = 0;
    for (int k = 0; k < LEVELS; k++) {
        const Pair pair = message->at[k];
        if (pair.right == 0)
            continue;
        reach = k;
        for (int i = low; i <= high; i++)
            out[i + k] += pair.right * in[i];
        for (int i = low; i <= high; i++)
            out[i - k] += pair.wrong * in[i];
    }
    for (low -= reach; low < high && (low < TOP - top || out[low] < NEGLIGIBLE); low++)
        out[low + 1] += out[low];
    for (high += reach; high > low && (high > TOP + top || out[high] < NEGLIGIBLE); high--)
        out[high - 1] += out[high];
    sum->low = low;
    sum->high = high;
    memcpy(sum->mass + low, out + low, (size_t)(high - low + 1) * sizeof *out);
}

// Normalised, or rounding errors in the total would grow with each iteration.
static Levels magnitudes(const Sum *sum) {
    Levels levels = {0};
    double total = 0;
    for (int i = sum->low; i <= sum->high; i++)
        total += sum->mass[i];
    for (int i = sum->low; i <= sum->high; i++) {
        const int magnitude = i > TOP ? i - TOP : TOP - i;
        const Pair sign = i > TOP ? (Pair){1, 0} : i < TOP ? (Pair){0, 1} : (Pair){0.5, 0.5};
        pt_pair_add(&levels.at[PT_MIN(magnitude, LEVELS - 1)], sign, sum->mass[i] / total);
    }
    return levels;
}

static void add_tails(Levels *tails, const Levels *levels, double weight) {
    Pair tail = {0, 0};
    for (int k = LEVELS - 1; k >= 0; k--) {
        pt_pair_add(&tail, levels->at[k], 1);
        pt_pair_add(&tails->at[k], tail, weight);
    }
}

static void rewind_variables(const Evolution *evolution) {
    const NodeSet *set = &evolution->ensemble->variables;
    Rcq *rcq = evolution->form;
    for (int32_t v = 0; v < set->count; v++) {
        channel_sum(evolution, set->nodes[v].mix, &rcq->variables[v].prefix);
        rcq->variables[v].done = 0;
    }
    rcq->progress = (Progress){0};
}

// The variable's message on its next edge, added to `tails`.
static void send_next(const Evolution *evolution, int32_t v, Levels *tails, double weight) {
    const Node *node = &evolution->ensemble->variables.nodes[v];
    const int top = (1 << (evolution->arrays.posterior_bits - 1)) - 1;
    Rcq *rcq = evolution->form;
    Variable *variable = &rcq->variables[v];
    if (variable->done > 0)
        add_message(&variable->prefix, &rcq->to_variable[node->edges[variable->done - 1]], top);
    Sum sum = variable->prefix;
    for (int32_t i = ++variable->done; i < node->degree; i++)
        add_message(&sum, &rcq->to_variable[node->edges[i]], top);
    const Levels levels = magnitudes(&sum);
    pt_progress_add(evolution, &rcq->progress, node, levels.at, LEVELS);
    add_tails(tails, &levels, weight);
}

static void send_to_check(const Evolution *evolution, const Node *check) {
    Rcq *rcq = evolution->form;
    for (const int32_t *edge = check->edges; edge < check->edges + check->degree; edge++) {
        rcq->to_check[*edge] = (Levels){0};
        send_next(evolution, rcq->variable_of[*edge], &rcq->to_check[*edge], 1);
    }
}

static double edge_count(const NodeSet *set) {
    double edges = 0;
    for (int32_t i = 0; i < set->count; i++)
        edges += set->nodes[i].count * set->nodes[i].degree;
    return edges;
}

static void send_to_all_checks(const Evolution *evolution) {
    const Ensemble *ensemble = evolution->ensemble;
    Rcq *rcq = evolution->form;
    rewind_variables(evolution);
    if (ensemble->protograph) {
        for (int32_t c = 0; c < ensemble->checks.count; c++)
            send_to_check(evolution, &ensemble->checks.nodes[c]);
        return;
    }
    const NodeSet *set = &ensemble->variables;
    const double edges = edge_count(set);
    *rcq->to_check = (Levels){0};
    for (int32_t v = 0; v < set->count; v++)
        if (set->nodes[v].degree > 0)
            send_next(evolution, v, rcq->to_check, pt_socket_weight(&set->nodes[v]) / edges);
}

// The tails of the least of two magnitudes are the products of theirs.
static void take_least(Levels *tails, const Levels *other) {
    for (int k = 0; k < LEVELS; k++)
        tails->at[k] = pt_pair_xor(tails->at[k], other->at[k]);
}

// Fills `minima` with each socket's density of the least other magnitude, and returns their sum.
static Levels find_minima(const Evolution *evolution, const Node *check) {
    Rcq *rcq = evolution->form;
    Sum leaf;
    channel_sum(evolution, check->has_channel ? check->mix : (ChannelMix){.known = 1}, &leaf);
    const Levels leaf_levels = magnitudes(&leaf);
    Levels prefix = {0}, pooled = {0};
    add_tails(&prefix, &leaf_levels, 1);
    for (int32_t i = 0; i < check->sockets; i++) {
        Pair *minimum = rcq->minima[i].at;
        rcq->minima[i] = prefix;
        for (int32_t j = i + 1; j < check->degree; j++)
            take_least(&rcq->minima[i], &rcq->to_check[check->edges[j]]);
        for (int k = 0; k < LEVELS; k++) {
            const Pair next = k + 1 < LEVELS ? minimum[k + 1] : (Pair){0, 0};
            minimum[k] = (Pair){fmax(minimum[k].right - next.right, 0),
                                fmax(minimum[k].wrong - next.wrong, 0)};
            pt_pair_add(&pooled.at[k], minimum[k], 1);
        }
        take_least(&prefix, &rcq->to_check[check->edges[i]]);
    }
    return pooled;
}

static void design_table(Evolution *evolution, Levels *minima, uint8_t *thresholds,
                         uint8_t *values) {
    const ParitasIbArrays *arrays = &evolution->arrays;
    const int classes = 1 << (arrays->bits - 1);
    // A minimum that the design never meets is taken at its face value.
    for (int k = 0; k < LEVELS; k++)
        pt_pair_add(&minima->at[k], (Pair){1, exp(-k * arrays->step)}, 1e-9);
    const int limit = evolution->limit;
    for (int k = limit + 1; k < LEVELS; k++)
        pt_pair_add(&minima->at[limit], minima->at[k], 1);
    int starts[PT_IB_MAX_CLASSES + 1];
    pt_cut(&evolution->quantiser, minima->at, limit + 1, classes, PT_LEAST_OVERLAP, starts);
    values[0] = 0;
    for (int k = 1; k < classes; k++) {
        Pair run = {0, 0};
        for (int level = starts[k]; level < starts[k + 1]; level++)
            pt_pair_add(&run, minima->at[level], 1);
        const double value = round(pt_pair_llr(run) / arrays->step);
        thresholds[k - 1] = (uint8_t)starts[k];
        values[k] = (uint8_t)fmin(fmax(value, values[k - 1]), limit);
    }
}

// Designs the class's table, unless it is uniform, and adds each socket's output to `outputs`.
static void update_check(Evolution *evolution, const Node *check, int iteration, bool keep,
                         Levels *outputs, double weight) {
    const ParitasIbArrays *arrays = &evolution->arrays;
    Rcq *rcq = evolution->form;
    const size_t classes = (size_t)1 << (arrays->bits - 1);
    const size_t table = (size_t)iteration * (size_t)arrays->row_classes + (size_t)check->class;
    uint8_t scratch[2][PT_IB_MAX_CLASSES], rule[LEVELS];
    const bool uniform = arrays->form == PARITAS_IB_OFFSET_MIN_SUM;
    uint8_t *thresholds = keep || uniform ? rcq->thresholds + table * (classes - 1) : scratch[0];
    uint8_t *values = keep || uniform ? rcq->values + table * classes : scratch[1];
    Levels pooled = find_minima(evolution, check);
    if (!uniform)
        design_table(evolution, &pooled, thresholds, values);
    pt_ib_expand(thresholds, values, (int)classes, rule, LEVELS);
    for (int32_t i = 0; i < check->sockets; i++)
        for (int k = 0; k < LEVELS; k++)
            pt_pair_add(&outputs[check->edges[i]].at[rule[k]], rcq->minima[i].at[k], weight);
}

static void iterate_protograph(Evolution *evolution, int iteration) {
    const NodeSet *checks = &evolution->ensemble->checks;
    const bool layered = evolution->arrays.schedule == PARITAS_LAYERED;
    Rcq *rcq = evolution->form;
    if (layered)
        rewind_variables(evolution);
    for (const Node *check = checks->nodes; check < checks->nodes + checks->count; check++) {
        if (layered)
            send_to_check(evolution, check);
        for (int32_t i = 0; i < check->degree; i++)
            rcq->to_variable[check->edges[i]] = (Levels){0};
        update_check(evolution, check, iteration, true, rcq->to_variable, 1);
    }
    if (!layered)
        send_to_all_checks(evolution);
}

// All rows of a class share a table, so the middle slice's is kept.
static void iterate_distribution(Evolution *evolution, int iteration) {
    const NodeSet *checks = &evolution->ensemble->checks;
    const double edges = edge_count(checks);
    Rcq *rcq = evolution->form;
    for (int slice = 0; slice < rcq->slices; slice++) {
        rcq->sliced[slice] = (Levels){0};
        for (const Node *check = checks->nodes; check < checks->nodes + checks->count; check++)
            update_check(evolution, check, iteration, slice == rcq->slices / 2, &rcq->sliced[slice],
                         check->count * check->degree / edges);
        *rcq->to_variable = (Levels){0};
        for (int s = 0; s < rcq->slices; s++)
            for (int k = 0; k < LEVELS; k++)
                pt_pair_add(&rcq->to_variable->at[k], rcq->sliced[s].at[k], 1.0 / rcq->slices);
        send_to_all_checks(evolution);
    }
}

static Progress iterate(Evolution *evolution, int iteration) {
    if (evolution->ensemble->protograph)
        iterate_protograph(evolution, iteration);
    else
        iterate_distribution(evolution, iteration);
    return ((const Rcq *)evolution->form)->progress;
}

static void restart(Evolution *evolution) {
    Rcq *rcq = evolution->form;
    const Levels silent = {{{0.5, 0.5}}};
    for (int32_t e = 0; e < evolution->ensemble->edge_types; e++)
        rcq->to_variable[e] = silent;
    for (int slice = 0; slice < rcq->slices; slice++)
        rcq->sliced[slice] = silent;
    send_to_all_checks(evolution);
}

const FormDesigner pt_rcq_designer = {init, restart, iterate};
