// Density evolution of pure look-up tables. Each class of nodes has a chain of two-input tables.
// The last tables of all classes are designed together, so that a symbol means the same whoever
// sends it (message alignment).
#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/numbers.h"
#include "decode/ib_tables.h"
#include "ib/channel.h"
#include "ib/evolve.h"

enum { MAX_MAGNITUDES = 16, MAX_ENTRIES = 2 * MAX_MAGNITUDES * MAX_MAGNITUDES };
// Added to both signs of each input, so that a symbol that the design never meets says nothing.
static const double FLOOR = 1e-30;

typedef struct Density {
    Pair at[MAX_MAGNITUDES];
} Density;

// What a table does with its inputs.
typedef enum Operation { MAP_FIRST, XOR, JOIN } Operation;

// One output of one node, on its way along the chain.
typedef struct Walk {
    const Node *node;
    int32_t socket;
    Density state;
} Walk;

// The checks or the variables.
typedef struct Side {
    const NodeSet *set;
    Operation operation;
    Walk *walks;         // by class
    int32_t *walk_start; // classes + 1
    int32_t *chains, table_count;
    uint8_t *tables;
    Density *outputs; // by edge type
    const Density *inputs;
} Side;

typedef struct Lookup {
    int magnitudes;
    Side checks, variables;
    int8_t *decisions;
    Pair *entries; // MAX_ENTRIES for each class
    Assignment *assignments;
} Lookup;

static int32_t input_count(const Node *node) {
    return node->has_channel + node->degree - 1;
}

static ParitasStatus init_side(Side *side, Arena *arena, const Evolution *evolution,
                               ParitasError *error) {
    const NodeSet *set = side->set;
    const int32_t edge_types = evolution->ensemble->edge_types;
    PT_ALLOC(arena, side->walks, edge_types + set->count, error);
    PT_ALLOC(arena, side->walk_start, set->classes + 1, error);
    PT_ALLOC(arena, side->chains, set->classes, error);
    PT_ALLOC(arena, side->outputs, edge_types, error);
    int32_t walks = 0;
    for (int32_t class = 0; class < set->classes; class ++) {
        for (const Node *node = set->nodes; node < set->nodes + set->count; node++) {
            if (node->class != class)
                continue;
            side->chains[class] = pt_ib_chain_length(input_count(node));
            for (int32_t socket = 0; socket < node->sockets; socket++)
                side->walks[walks++] = (Walk){.node = node, .socket = socket};
        }
        side->walk_start[class + 1] = walks;
        side->table_count += side->chains[class];
    }
    const size_t tables = (size_t)evolution->arrays.iterations * (size_t)side->table_count;
    PT_ALLOC(arena, side->tables, tables << 2 * evolution->arrays.bits, error);
    return PARITAS_OK;
}

static ParitasStatus init(Evolution *evolution, Arena *arena, ParitasError *error) {
    const Ensemble *ensemble = evolution->ensemble;
    ParitasIbArrays *arrays = &evolution->arrays;
    const int32_t degree = PT_MAX(ensemble->checks.max_degree, ensemble->variables.max_degree);
    PT_REQUIRE(degree <= PT_IB_MAX_LOOKUP_DEGREE, error,
               "look-up tables take degrees up to %d, and this code has %d: use the RCQ form",
               PT_IB_MAX_LOOKUP_DEGREE, degree);
    Lookup *lookup = NULL;
    PT_ALLOC(arena, lookup, 1, error);
    evolution->form = lookup;
    *lookup = (Lookup){.magnitudes = 1 << (arrays->bits - 1),
                       .checks = {.set = &ensemble->checks, .operation = XOR},
                       .variables = {.set = &ensemble->variables, .operation = JOIN}};
    PT_TRY(init_side(&lookup->checks, arena, evolution, error));
    PT_TRY(init_side(&lookup->variables, arena, evolution, error));
    lookup->checks.inputs = lookup->variables.outputs;
    lookup->variables.inputs = lookup->checks.outputs;
    const int capacity =
        MAX_ENTRIES * PT_MAX(ensemble->checks.classes, ensemble->variables.classes);
    PT_ALLOC(arena, lookup->entries, capacity, error);
    PT_ALLOC(arena, lookup->assignments, capacity, error);
    PT_TRY(pt_quantiser_init(&evolution->quantiser, arena, PT_MAX(capacity, PT_IB_CHANNEL_BINS),
                             error));
    arrays->column_classes = ensemble->variables.classes;
    const size_t decisions = (size_t)arrays->iterations * (size_t)arrays->column_classes;
    PT_ALLOC(arena, lookup->decisions, decisions << 2 * arrays->bits, error);
    arrays->column_class = ensemble->variables.class_of;
    arrays->check_chains = lookup->checks.chains;
    arrays->check_table_count = lookup->checks.table_count;
    arrays->check_tables = lookup->checks.tables;
    arrays->variable_chains = lookup->variables.chains;
    arrays->variable_table_count = lookup->variables.table_count;
    arrays->variable_tables = lookup->variables.tables;
    arrays->decision_tables = lookup->decisions;
    return PARITAS_OK;
}

// An erased bit enters as the weakest symbol with an arbitrary sign, a known one as the strongest.
static Density channel_density(const Evolution *evolution, ChannelMix mix) {
    const int magnitudes = ((const Lookup *)evolution->form)->magnitudes;
    Density density = {{{mix.erased / 2, mix.erased / 2}}};
    density.at[magnitudes - 1].right += mix.known;
    for (int k = 0; k < magnitudes; k++) {
        pt_pair_add(&density.at[k], evolution->channel[k], fmax(1 - mix.erased - mix.known, 0));
        pt_pair_add(&density.at[k], (Pair){1, 1}, FLOOR);
    }
    return density;
}

static int entry_count(Operation operation, int magnitudes) {
    return operation == MAP_FIRST ? magnitudes
                                  : (operation == JOIN ? 2 : 1) * magnitudes * magnitudes;
}

// Adds the joint density of the inputs. JOIN has equal signs first, then opposite ones.
static void add_entries(Pair *entries, Operation operation, const Density *first,
                        const Density *second, int magnitudes, double weight) {
    const int square = magnitudes * magnitudes;
    for (int i = 0; i < magnitudes; i++) {
        const Pair a = {weight * first->at[i].right, weight * first->at[i].wrong};
        if (operation == MAP_FIRST) {
            pt_pair_add(&entries[i], a, 1);
            continue;
        }
        for (int j = 0, entry = i * magnitudes; j < magnitudes; j++, entry++) {
            const Pair b = second->at[j];
            if (operation == XOR) {
                pt_pair_add(&entries[entry], pt_pair_xor(a, b), 1);
                continue;
            }
            pt_pair_add(&entries[entry], (Pair){a.right * b.right, a.wrong * b.wrong}, 1);
            pt_pair_add(&entries[square + entry], (Pair){a.right * b.wrong, a.wrong * b.right}, 1);
        }
    }
}

// The entry of two symbols, and whether the output is negative unless that entry is flipped.
static int entry_of(Operation operation, int first, int second, int magnitudes, bool *negative) {
    const bool first_negative = first < magnitudes, second_negative = second < magnitudes;
    const int i = first_negative ? magnitudes - 1 - first : first - magnitudes;
    const int j = second_negative ? magnitudes - 1 - second : second - magnitudes;
    const bool opposite = first_negative != second_negative;
    *negative = operation == XOR ? opposite : first_negative;
    if (operation == MAP_FIRST)
        return i;
    return ((operation == JOIN && opposite ? magnitudes : 0) + i) * magnitudes + j;
}

static void write_table(uint8_t *table, Operation operation, const Assignment *assignments,
                        int magnitudes) {
    for (int first = 0; first < 2 * magnitudes; first++)
        for (int second = 0; second < 2 * magnitudes; second++) {
            bool negative = false;
            const Assignment to =
                assignments[entry_of(operation, first, second, magnitudes, &negative)];
            *table++ = (uint8_t)(negative != to.flipped ? magnitudes - 1 - to.magnitude
                                                        : magnitudes + to.magnitude);
        }
}

// The message that is the walk's input number `input`; the channel, if any, is number 0.
static const Density *message_of(const Side *side, const Walk *walk, int32_t input) {
    const int32_t other = input - walk->node->has_channel;
    return &side->inputs[walk->node->edges[other + (other >= walk->socket)]];
}

static void start_walks(const Evolution *evolution, Side *side) {
    for (Walk *walk = side->walks; walk < side->walks + side->walk_start[side->set->classes];
         walk++)
        if (walk->node->has_channel)
            walk->state = channel_density(evolution, walk->node->mix);
        else if (walk->node->degree > 1)
            walk->state = *message_of(side, walk, 0);
        else
            walk->state = channel_density(evolution, (ChannelMix){.known = 1});
}

// One table of one class.
typedef struct Step {
    Side *side;
    Walk *walks, *end;
    int32_t index; // in the chain
    Operation operation;
    int entries;
} Step;

static Step step_of(const Lookup *lookup, Side *side, int32_t class, int32_t index) {
    Walk *walks = side->walks + side->walk_start[class];
    Walk *end = side->walks + side->walk_start[class + 1];
    const Operation operation =
        walks < end && input_count(walks->node) > 1 ? side->operation : MAP_FIRST;
    return (Step){side, walks, end, index, operation, entry_count(operation, lookup->magnitudes)};
}

static void add_walk(const Step *step, const Walk *walk, int magnitudes, double weight,
                     Pair *entries) {
    const Density *second =
        step->operation == MAP_FIRST ? &walk->state : message_of(step->side, walk, step->index + 1);
    add_entries(entries, step->operation, &walk->state, second, magnitudes, weight);
}

static void pool(const Lookup *lookup, const Step *step, Pair *entries) {
    memset(entries, 0, (size_t)step->entries * sizeof *entries);
    for (const Walk *walk = step->walks; walk < step->end; walk++)
        add_walk(step, walk, lookup->magnitudes, pt_socket_weight(walk->node), entries);
}

// Rounding errors in the total would grow with each iteration.
static void normalise(Density *density, int magnitudes) {
    double total = 0;
    for (int k = 0; k < magnitudes; k++)
        total += density->at[k].right + density->at[k].wrong;
    for (Pair *pair = density->at; pair < density->at + magnitudes; pair++)
        *pair = (Pair){pair->right / total + FLOOR, pair->wrong / total + FLOOR};
}

static void apply(const Lookup *lookup, const Step *step, const Assignment *assignments,
                  uint8_t *table) {
    write_table(table, step->operation, assignments, lookup->magnitudes);
    Pair entries[MAX_ENTRIES];
    for (Walk *walk = step->walks; walk < step->end; walk++) {
        memset(entries, 0, (size_t)step->entries * sizeof *entries);
        add_walk(step, walk, lookup->magnitudes, 1, entries);
        walk->state = (Density){0};
        for (int e = 0; e < step->entries; e++)
            pt_pair_add(&walk->state.at[assignments[e].magnitude],
                        assignments[e].flipped ? (Pair){entries[e].wrong, entries[e].right}
                                               : entries[e],
                        1);
        normalise(&walk->state, lookup->magnitudes);
    }
}

static void finish_walks(const Evolution *evolution, Side *side) {
    const int32_t edge_types = evolution->ensemble->edge_types;
    const int magnitudes = ((const Lookup *)evolution->form)->magnitudes;
    memset(side->outputs, 0, (size_t)edge_types * sizeof *side->outputs);
    for (Walk *walk = side->walks; walk < side->walks + side->walk_start[side->set->classes];
         walk++)
        for (int k = 0; k < magnitudes; k++)
            pt_pair_add(&side->outputs[walk->node->edges[walk->socket]].at[k], walk->state.at[k],
                        pt_socket_weight(walk->node));
    for (int32_t e = 0; e < edge_types; e++)
        normalise(&side->outputs[e], magnitudes);
}

static void evolve_side(Evolution *evolution, Side *side, int iteration) {
    Lookup *lookup = evolution->form;
    const size_t bytes = (size_t)1 << 2 * evolution->arrays.bits;
    uint8_t *const tables = side->tables + (size_t)iteration * (size_t)side->table_count * bytes;
    start_walks(evolution, side);
    uint8_t *table = tables;
    int pooled = 0;
    for (int32_t class = 0; class < side->set->classes; class ++)
        for (int32_t index = 0; index < side->chains[class]; index++, table += bytes) {
            const Step step = step_of(lookup, side, class, index);
            pool(lookup, &step, lookup->entries + pooled);
            if (index + 1 == side->chains[class]) {
                pooled += step.entries;
                continue;
            }
            pt_quantise(&evolution->quantiser, lookup->entries + pooled, step.entries,
                        lookup->magnitudes, lookup->assignments);
            apply(lookup, &step, lookup->assignments, table);
        }
    pt_quantise(&evolution->quantiser, lookup->entries, pooled, lookup->magnitudes,
                lookup->assignments);
    table = tables;
    const Assignment *assignments = lookup->assignments;
    for (int32_t class = 0; class < side->set->classes; class ++) {
        const Step step = step_of(lookup, side, class, side->chains[class] - 1);
        table += (size_t)side->chains[class] * bytes;
        apply(lookup, &step, assignments, table - bytes);
        assignments += step.entries;
    }
    finish_walks(evolution, side);
}

// The posterior joins the two messages of a variable's last edge.
static void design_decision(const Evolution *evolution, int32_t class, int8_t *table) {
    Lookup *lookup = evolution->form;
    const int magnitudes = lookup->magnitudes;
    const Step step = step_of(lookup, &lookup->variables, class, 0);
    Pair entries[MAX_ENTRIES] = {0};
    for (const Walk *walk = step.walks; walk < step.end; walk++)
        if (walk->socket == walk->node->sockets - 1)
            add_entries(entries, JOIN, &walk->state,
                        &step.side->inputs[walk->node->edges[walk->socket]], magnitudes, 1);
    for (int first = 0; first < 2 * magnitudes; first++)
        for (int second = 0; second < 2 * magnitudes; second++) {
            bool negative = false;
            const double llr =
                pt_pair_llr(entries[entry_of(JOIN, first, second, magnitudes, &negative)]);
            const double size = fmin(fmax(round(fabs(llr) / evolution->arrays.step), 1), 127);
            *table++ = (int8_t)(negative != (llr < 0) ? -size : size);
        }
}

static Progress iterate(Evolution *evolution, int iteration) {
    Lookup *lookup = evolution->form;
    Side *variables = &lookup->variables;
    evolve_side(evolution, &lookup->checks, iteration);
    evolve_side(evolution, variables, iteration);
    const int32_t classes = variables->set->classes;
    for (int32_t class = 0; class < classes; class ++)
        design_decision(evolution, class,
                        lookup->decisions +
                            ((size_t)(iteration * classes + class) << 2 * evolution->arrays.bits));
    Progress progress = {0};
    for (Walk *walk = variables->walks; walk < variables->walks + variables->walk_start[classes];
         walk++)
        pt_progress_add(evolution, &progress, walk->node, walk->state.at, lookup->magnitudes);
    return progress;
}

// In the first iteration, variables send their channel symbols.
static void restart(Evolution *evolution) {
    Lookup *lookup = evolution->form;
    start_walks(evolution, &lookup->variables);
    finish_walks(evolution, &lookup->variables);
}

const FormDesigner pt_lookup_designer = {init, restart, iterate};
