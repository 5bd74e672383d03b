// Degrees, rank and girth.
#include <string.h>

#include "code/encode/solve.h"

void paritas_code_degrees(const ParitasCode *code, int32_t *row_degrees, int32_t *column_degrees) {
    const Graph *graph = &code->graph;
    const int32_t z = graph->z;
    memset(row_degrees, 0, (size_t)code->info.rows * sizeof *row_degrees);
    memset(column_degrees, 0, (size_t)code->info.columns * sizeof *column_degrees);
    for (int32_t row = 0; row < graph->rows; row++) {
        PT_FOR_EDGES (edge, graph, row) {
            for (int32_t lane = 0; lane < z; lane++) {
                const bool present =
                    edge - graph->edges != graph->gap_edge || lane != graph->gap_lane;
                row_degrees[graph->row_at ? graph->row_at[row * z + lane] : row * z + lane] +=
                    present;
                column_degrees[pt_column_at(graph, edge->column * z + (lane + edge->shift) % z)] +=
                    present;
            }
        }
    }
}

ParitasStatus paritas_code_rank(const ParitasCode *code, int32_t *rank, ParitasError *error) {
    PT_REQUIRE(code && rank, error, "the code or the place for its rank is NULL");
    *rank = code->rank;
    if (code->rank > 0)
        return PARITAS_OK;
    if (code->known_runs == 0) {
        int32_t k = 0;
        PT_TRY(paritas_code_message(code, &k, NULL, error));
        *rank = code->info.columns - k;
        return PARITAS_OK;
    }
    Arena scratch = {0};
    const ParitasStatus status = pt_graph_rank(&code->graph, rank, &scratch, error);
    pt_arena_free(&scratch);
    return status;
}

// Nodes are the columns and then the rows. A node is removed once it can lie on no new cycle.
typedef struct Tanner {
    Graph by_row, by_column;
    int32_t *degree; // among the nodes that remain; 0 once removed
    int32_t *depth;  // from 1; 0 where the search has not been
    int32_t *queue;
} Tanner;

typedef struct Neighbours {
    const GraphEdge *edges;
    int32_t count, offset;
} Neighbours;

static Neighbours neighbours(const Tanner *tanner, int32_t node) {
    const int32_t columns = tanner->by_row.columns;
    const Graph *graph = node < columns ? &tanner->by_column : &tanner->by_row;
    const int32_t index = node < columns ? node : node - columns;
    return (Neighbours){graph->edges + graph->row_start[index], pt_row_degree(graph, index),
                        node < columns ? columns : 0};
}

// Also removes the dead ends that this leaves.
static void remove_node(Tanner *tanner, int32_t first) {
    int32_t queued = 0;
    if (tanner->degree[first] > 0)
        tanner->queue[queued++] = first;
    tanner->degree[first] = 0;
    for (int32_t next = 0; next < queued; next++) {
        const Neighbours near = neighbours(tanner, tanner->queue[next]);
        for (int32_t i = 0; i < near.count; i++) {
            const int32_t node = near.edges[i].column + near.offset;
            if (tanner->degree[node] > 0 && --tanner->degree[node] == 1) {
                tanner->degree[node] = 0;
                tanner->queue[queued++] = node;
            }
        }
    }
}

// Searches breadth first for a cycle shorter than `girth`.
static int32_t shorten_girth(Tanner *tanner, int32_t root, int32_t girth) {
    int32_t queued = 0;
    tanner->queue[queued++] = root;
    tanner->depth[root] = 1;
    for (int32_t next = 0; next < queued && 2 * tanner->depth[tanner->queue[next]] < girth;
         next++) {
        const int32_t depth = tanner->depth[tanner->queue[next]];
        const Neighbours near = neighbours(tanner, tanner->queue[next]);
        for (int32_t i = 0; i < near.count; i++) {
            const int32_t node = near.edges[i].column + near.offset;
            if (tanner->depth[node] > depth) {
                girth = 2 * depth;
            } else if (tanner->depth[node] == 0 && tanner->degree[node] > 0) {
                tanner->depth[node] = depth + 1;
                tanner->queue[queued++] = node;
            }
        }
    }
    while (queued > 0)
        tanner->depth[tanner->queue[--queued]] = 0;
    return girth;
}

static ParitasStatus find_girth(const Graph *graph, Arena *scratch, int32_t *girth,
                                ParitasError *error) {
    enum { SHORTEST = 4 };
    Tanner tanner;
    PT_TRY(pt_graph_expand(&tanner.by_row, graph, scratch, error));
    PT_TRY(pt_graph_transpose(&tanner.by_column, &tanner.by_row, scratch, error));
    const int32_t nodes = tanner.by_row.columns + tanner.by_row.rows;
    PT_ALLOC(scratch, tanner.degree, nodes, error);
    PT_ALLOC(scratch, tanner.depth, nodes, error);
    PT_ALLOC(scratch, tanner.queue, nodes, error);
    for (int32_t node = 0; node < nodes; node++)
        tanner.degree[node] = neighbours(&tanner, node).count;
    for (int32_t node = 0; node < nodes; node++) {
        if (tanner.degree[node] == 1)
            remove_node(&tanner, node);
    }
    // All lanes of a block lie on the same cycles, turned, unless there is a gap.
    const int32_t alike = graph->gap_edge < 0 ? graph->z : 1;
    int32_t shortest = INT32_MAX;
    for (int32_t column = 0; column < tanner.by_row.columns && shortest > SHORTEST; column++) {
        if (column % alike == 0 && tanner.degree[column] > 0)
            shortest = shorten_girth(&tanner, column, shortest);
        remove_node(&tanner, column);
    }
    *girth = shortest == INT32_MAX ? 0 : shortest;
    return PARITAS_OK;
}

ParitasStatus paritas_code_girth(const ParitasCode *code, int32_t *girth, ParitasError *error) {
    PT_REQUIRE(code && girth, error, "the code or the place for its girth is NULL");
    Arena scratch = {0};
    const ParitasStatus status = find_girth(&code->graph, &scratch, girth, error);
    pt_arena_free(&scratch);
    return status;
}
