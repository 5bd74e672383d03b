// Greedy triangulation, after Richardson and Urbanke.
#include <string.h>

#include "code/encode/solve.h"

// Rows are kept in stacks by their number of open edges. A row is pushed again whenever that falls,
// and stale entries are skipped.
typedef struct Entry {
    int32_t row, next;
} Entry;

typedef struct Search {
    const Graph *graph;
    Graph by_column;
    Triangle *triangle;
    bool *open; // by column: it may still become a pivot
    bool *row_used;
    int32_t *column_degree, *row_degree; // within unused rows; within open columns
    int32_t *stacks;
    Entry *entries; // entry 0 ends a stack
    int32_t entry_count, lowest;
} Search;

static void take_pivot(Search *search, int32_t row, GraphEdge edge, int32_t slot) {
    search->triangle->pivots[slot] = (Pivot){row, edge};
    search->triangle->is_pivot[edge.column] = true;
    search->row_used[row] = true;
}

// A column with one edge can be solved last, and its row then binds no other. Returns the number
// of such pivots, which fill the array from its end.
static int32_t peel_columns(Search *search, int32_t *queue) {
    const Graph *graph = search->graph;
    int32_t queued = 0;
    int32_t count = 0;
    for (int32_t column = graph->columns - 1; column >= 0; column--) {
        search->column_degree[column] = pt_row_degree(&search->by_column, column);
        if (search->open[column] && search->column_degree[column] == 1)
            queue[queued++] = column;
    }
    for (int32_t next = 0; next < queued; next++) {
        const int32_t column = queue[next];
        PT_FOR_EDGES (link, &search->by_column, column) {
            const int32_t row = link->column;
            if (search->row_used[row])
                continue;
            take_pivot(search, row, (GraphEdge){column, link->shift}, graph->rows - ++count);
            search->open[column] = false;
            PT_FOR_EDGES (edge, graph, row) {
                if (--search->column_degree[edge->column] == 1 && search->open[edge->column])
                    queue[queued++] = edge->column;
            }
        }
    }
    return count;
}

static void push_row(Search *search, int32_t row) {
    const int32_t degree = search->row_degree[row];
    if (degree == 0 || search->row_used[row])
        return;
    search->entries[++search->entry_count] = (Entry){row, search->stacks[degree]};
    search->stacks[degree] = search->entry_count;
    search->lowest = PT_MIN(search->lowest, degree);
}

static int32_t pop_lightest_row(Search *search, int32_t max_degree) {
    while (search->lowest <= max_degree) {
        const Entry entry = search->entries[search->stacks[search->lowest]];
        if (search->stacks[search->lowest] == 0) {
            search->lowest++;
            continue;
        }
        search->stacks[search->lowest] = entry.next;
        if (!search->row_used[entry.row] && search->row_degree[entry.row] == search->lowest)
            return entry.row;
    }
    return -1;
}

static void close_column(Search *search, int32_t column) {
    search->open[column] = false;
    PT_FOR_EDGES (link, &search->by_column, column) {
        search->row_degree[link->column]--;
        push_row(search, link->column);
    }
}

// The open edge of the row whose column has the most edges.
static GraphEdge heaviest_edge(const Search *search, int32_t row) {
    GraphEdge heaviest = {0};
    int32_t most = -1;
    PT_FOR_EDGES (edge, search->graph, row) {
        if (search->open[edge->column] && search->column_degree[edge->column] > most) {
            most = search->column_degree[edge->column];
            heaviest = *edge;
        }
    }
    return heaviest;
}

// A row with one open edge gives a pivot. Where there is none, a column is left to the dense part.
static void peel_rows(Search *search, int32_t max_degree) {
    const Graph *graph = search->graph;
    for (int32_t row = graph->rows - 1; row >= 0; row--) {
        PT_FOR_EDGES (edge, graph, row)
            search->row_degree[row] += search->open[edge->column];
        push_row(search, row);
    }
    for (int32_t row = 0; (row = pop_lightest_row(search, max_degree)) >= 0;) {
        const GraphEdge edge = heaviest_edge(search, row);
        if (search->row_degree[row] == 1)
            take_pivot(search, row, edge, search->triangle->core_pivots++);
        close_column(search, edge.column);
    }
}

ParitasStatus pt_triangulate(Triangle *triangle, const Graph *graph, const bool *candidates,
                             Arena *arena, ParitasError *error) {
    *triangle = (Triangle){0};
    Search search = {.graph = graph, .triangle = triangle};
    int32_t max_degree = 0;
    for (int32_t row = 0; row < graph->rows; row++)
        max_degree = PT_MAX(max_degree, pt_row_degree(graph, row));
    int32_t *queue = NULL;
    PT_TRY(pt_graph_transpose(&search.by_column, graph, arena, error));
    PT_ALLOC(arena, triangle->pivots, graph->rows, error);
    PT_ALLOC(arena, triangle->leftover_rows, graph->rows, error);
    PT_ALLOC(arena, triangle->is_pivot, graph->columns, error);
    PT_ALLOC(arena, queue, graph->columns, error);
    PT_ALLOC(arena, search.open, graph->columns, error);
    PT_ALLOC(arena, search.column_degree, graph->columns, error);
    PT_ALLOC(arena, search.row_used, graph->rows, error);
    PT_ALLOC(arena, search.row_degree, graph->rows, error);
    PT_ALLOC(arena, search.stacks, max_degree + 1, error);
    PT_ALLOC(arena, search.entries, graph->rows + graph->row_start[graph->rows] + 1, error);
    memcpy(search.open, candidates, (size_t)graph->columns);

    const int32_t last = peel_columns(&search, queue);
    peel_rows(&search, max_degree);
    memmove(triangle->pivots + triangle->core_pivots, triangle->pivots + graph->rows - last,
            (size_t)last * sizeof(Pivot));
    triangle->pivot_count = triangle->core_pivots + last;
    for (int32_t row = 0; row < graph->rows; row++) {
        if (!search.row_used[row] && pt_row_degree(graph, row) > 0)
            triangle->leftover_rows[triangle->leftover_count++] = row;
    }
    return PARITAS_OK;
}
