#include "decode/opencl/banks.h"

#include <stdbool.h>
#include <string.h>

enum { BANKS = 32, WARP = 32, MAX_WARPS = 32, FREE = -1, PASSES = 3 };

typedef struct Table {
    uint32_t *words;
    uint32_t lanes, edges, degree;
} Table;

static uint32_t *entry(const Table *table, uint32_t edge, uint32_t lane) {
    return &table->words[edge * table->lanes + lane];
}

static void swap_words(uint32_t *a, uint32_t *b) {
    const uint32_t kept = *a;
    *a = *b;
    *b = kept;
}

// Adds a check to the loads of a warp's banks, or takes it away. Returns the change in the sum of
// their squares.
static int change_loads(const Table *table, uint32_t lane, int step, int *loads) {
    int change = 0;
    for (uint32_t j = 0; j < table->degree; j++) {
        const uint32_t word = *entry(table, j, lane);
        if (word < table->lanes)
            continue;
        change += 2 * step * loads[word % BANKS] + 1;
        loads[word % BANKS] += step;
    }
    return change;
}

static int exchange_loads(const Table *table, uint32_t a, uint32_t b, int step, int *of_a,
                          int *of_b) {
    return change_loads(table, a, -step, of_a) + change_loads(table, b, step, of_a) +
           change_loads(table, b, -step, of_b) + change_loads(table, a, step, of_b);
}

// Exchanges checks between warps until each loads its banks about evenly.
static void balance_warps(const Table *table) {
    int loads[MAX_WARPS][BANKS] = {{0}};
    for (uint32_t lane = 0; lane < table->lanes; lane++)
        change_loads(table, lane, 1, loads[lane / WARP]);
    for (uint32_t trial = 0; trial < PASSES * table->lanes; trial++) {
        const uint32_t a = trial % table->lanes;
        for (uint32_t b = (a / WARP + 1) * WARP; b < table->lanes; b++) {
            int *of_a = loads[a / WARP], *of_b = loads[b / WARP];
            if (exchange_loads(table, a, b, 1, of_a, of_b) >= 0) {
                exchange_loads(table, a, b, -1, of_a, of_b);
                continue;
            }
            for (uint32_t j = 0; j < table->edges; j++)
                swap_words(entry(table, j, a), entry(table, j, b));
        }
    }
    for (uint32_t i = 0; i < table->edges * table->lanes; i++)
        if (table->words[i] < table->lanes)
            table->words[i] = i % table->lanes;
}

// A matching of a warp's lanes to banks, for one access.
typedef struct Matching {
    uint32_t lanes_of[BANKS]; // one bit for each lane that has an edge left in the bank
    int bank_of[WARP];
    uint32_t seen;
} Matching;

// Gives the bank one more lane, moving others along an augmenting path.
// NOLINTNEXTLINE(misc-no-recursion): at most one level a lane
static bool take_lane(Matching *matching, int bank) {
    for (int lane = 0; lane < WARP; lane++) {
        const int owner = matching->bank_of[lane];
        if (!((matching->lanes_of[bank] & ~matching->seen) >> lane & 1) || owner == bank)
            continue;
        matching->seen |= 1U << lane;
        if (owner == FREE || take_lane(matching, owner)) {
            matching->bank_of[lane] = bank;
            return true;
        }
    }
    return false;
}

// Serves the busiest banks first. Banks with more edges left than there are accesses all take their
// second lane in the same access, so the warp pays for them once.
static void match_access(Matching *matching, const int *loads, int accesses_left) {
    int busiest = 0, matched = 0;
    for (int bank = 0; bank < BANKS; bank++)
        busiest = loads[bank] > busiest ? loads[bank] : busiest;
    int taken[BANKS] = {0};
    for (int limit = busiest > accesses_left ? 2 : 1; matched < WARP; limit++)
        for (int level = busiest; level > 0; level--)
            for (int bank = 0; bank < BANKS && matched < WARP; bank++) {
                matching->seen = 0;
                if (taken[bank] < limit && loads[bank] - taken[bank] == level &&
                    take_lane(matching, bank)) {
                    taken[bank]++;
                    matched++;
                }
            }
}

static void order_edges(const Table *table, uint32_t first_lane) {
    for (uint32_t access = 0; access + 1 < table->degree; access++) {
        Matching matching = {0};
        int loads[BANKS] = {0};
        for (uint32_t lane = 0; lane < WARP; lane++) {
            matching.bank_of[lane] = FREE;
            for (uint32_t j = access; j < table->degree; j++) {
                const uint32_t bank = *entry(table, j, first_lane + lane) % BANKS;
                matching.lanes_of[bank] |= 1U << lane;
                loads[bank]++;
            }
        }
        match_access(&matching, loads, (int)(table->degree - access));
        for (uint32_t lane = 0; lane < WARP; lane++) {
            uint32_t j = access;
            while ((int)(*entry(table, j, first_lane + lane) % BANKS) != matching.bank_of[lane])
                j++;
            swap_words(entry(table, access, first_lane + lane), entry(table, j, first_lane + lane));
        }
    }
}

// NOLINTNEXTLINE(readability-non-const-parameter): written through `view`
void pt_spread_over_banks(uint32_t *table, uint32_t lanes, uint32_t edges, uint32_t degree) {
    const Table view = {table, lanes, edges, degree};
    balance_warps(&view);
    for (uint32_t first_lane = 0; first_lane < lanes; first_lane += WARP)
        order_edges(&view, first_lane);
}
