#include "ib/ensemble.h"

#include "base/error.h"
#include "base/numbers.h"

// DVB-S2's largest base graph has 792.
enum { MAX_PROTOGRAPH_EDGES = 1024 };

// Finds the share of each block column that the map covers. Returns the number of positions.
static double cover(const PlanMap *map, int32_t z, double *shares) {
    int32_t next = 0, total = 0;
    for (const PlanRun *run = map->runs; run < map->runs + map->run_count; run++)
        for (next = PT_MAX(next, run->first); next < run->first + run->length; next++, total++)
            shares[next / z] += 1.0 / z;
    return total;
}

static ParitasStatus find_mixes(Ensemble *ensemble, Arena *arena, const Plan *plan,
                                ChannelMix *mixes, ParitasError *error) {
    double *sent = NULL, *known = NULL;
    int32_t k = 0;
    PT_ALLOC(arena, sent, plan->columns, error);
    PT_ALLOC(arena, known, plan->columns, error);
    PT_TRY(paritas_code_message(plan->code, &k, NULL, error));
    PT_REQUIRE(k > 0, error, "the code has no message bits, so Eb/N0 has no meaning");
    // A repeated bit counts as one bit with more energy.
    const double distinct = cover(&plan->input, plan->z, sent);
    ensemble->rate = k / (plan->input.repeats ? distinct : plan->input.length);
    cover(&plan->known, plan->z, known);
    for (int32_t c = 0; c < plan->columns; c++)
        mixes[c] = (ChannelMix){PT_MAX(1 - sent[c] - known[c], 0), known[c]};
    return PARITAS_OK;
}

static bool same_kind(const Node *a, const Node *b) {
    return a->degree == b->degree && a->has_channel == b->has_channel &&
           (a->mix.erased > 0.5) == (b->mix.erased > 0.5) &&
           (a->mix.known > 0.5) == (b->mix.known > 0.5);
}

// Gives each node its class, and fills `kinds` with the mean node of each class.
static void classify(NodeSet *set, bool shared, Node *kinds) {
    for (Node *node = set->nodes; node < set->nodes + set->count; node++) {
        int32_t class = shared ? 0 : set->classes;
        while (class < set->classes && !same_kind(&kinds[class], node))
            class ++;
        node->class = class;
        Node *kind = &kinds[class];
        if (class == set->classes) {
            set->classes++;
            *kind = *node;
        } else {
            kind->count++;
            kind->mix.erased += (node->mix.erased - kind->mix.erased) / kind->count;
            kind->mix.known += (node->mix.known - kind->mix.known) / kind->count;
        }
        set->max_degree = PT_MAX(set->max_degree, node->degree);
    }
}

// `order` is NULL, or the rows that the nodes are.
static ParitasStatus finish_set(NodeSet *set, Arena *arena, const PlanRow *order, bool shared,
                                bool protograph, ParitasError *error) {
    Node *kinds = NULL;
    PT_ALLOC(arena, kinds, set->count, error);
    classify(set, shared, kinds);
    for (int32_t i = 0; i < set->count; i++)
        set->class_of[order ? order[i].block_row : i] = set->nodes[i].class;
    if (!protograph) {
        set->nodes = kinds;
        set->count = set->classes;
    }
    for (Node *node = set->nodes; node < set->nodes + set->count; node++) {
        PT_ALLOC(arena, node->edges, node->degree, error);
        node->sockets = protograph ? 0 : PT_MIN(node->degree, 1);
    }
    return PARITAS_OK;
}

static void connect_protograph(Ensemble *ensemble, const Plan *plan) {
    for (int32_t r = 0; r < plan->row_count; r++)
        for (int32_t i = 0; i < plan->rows[r].degree; i++) {
            const int32_t edge = plan->rows[r].first_edge + i;
            Node *check = &ensemble->checks.nodes[r];
            Node *variable = &ensemble->variables.nodes[plan->edges[edge].column];
            check->edges[check->sockets++] = edge;
            variable->edges[variable->sockets++] = edge;
        }
}

ParitasStatus pt_ensemble_init(Ensemble *ensemble, Arena *arena, const Plan *plan, Sharing sharing,
                               ParitasError *error) {
    const bool protograph =
        sharing != PT_SHARE_DENSITIES && plan->z > 1 && plan->edge_count <= MAX_PROTOGRAPH_EDGES;
    *ensemble = (Ensemble){.checks.count = plan->row_count,
                           .variables.count = plan->stored_columns,
                           .protograph = protograph,
                           .edge_types = protograph ? plan->edge_count : 1};
    NodeSet *checks = &ensemble->checks, *variables = &ensemble->variables;
    ChannelMix *mixes = NULL;
    PT_ALLOC(arena, mixes, plan->columns, error);
    PT_ALLOC(arena, checks->nodes, checks->count, error);
    PT_ALLOC(arena, checks->class_of, checks->count, error);
    PT_ALLOC(arena, variables->nodes, variables->count, error);
    PT_ALLOC(arena, variables->class_of, plan->columns, error);
    PT_TRY(find_mixes(ensemble, arena, plan, mixes, error));

    for (int32_t c = 0; c < variables->count; c++)
        variables->nodes[c] = (Node){.count = 1, .has_channel = true, .mix = mixes[c]};
    for (int32_t e = 0; e < plan->edge_count; e++)
        variables->nodes[plan->edges[e].column].degree++;
    for (int32_t r = 0; r < checks->count; r++) {
        const PlanRow *row = &plan->rows[r];
        checks->nodes[r] =
            (Node){.degree = row->degree, .count = 1, .has_channel = row->leaf_column >= 0};
        if (row->leaf_column >= 0)
            checks->nodes[r].mix = mixes[row->leaf_column];
    }
    const bool shared = !protograph || sharing != PT_SHARE_NOTHING;
    PT_TRY(finish_set(checks, arena, plan->rows, shared, protograph, error));
    PT_TRY(finish_set(variables, arena, NULL, true, protograph, error));
    if (protograph)
        connect_protograph(ensemble, plan);
    return PARITAS_OK;
}
