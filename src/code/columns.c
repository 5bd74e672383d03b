// Which columns are sent, punctured and shortened.
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "code/build.h"

static ParitasStatus copy_runs(const ColumnRun *runs, int32_t count, Arena *arena, ColumnRun **copy,
                               int32_t *copied, ParitasError *error) {
    PT_ALLOC(arena, *copy, count, error);
    *copied = 0;
    for (int32_t i = 0; i < count; i++) {
        if (runs[i].length > 0)
            (*copy)[(*copied)++] = runs[i];
    }
    return PARITAS_OK;
}

ParitasStatus pt_code_send(ParitasCode *code, const ColumnRun *runs, int32_t count,
                           ParitasError *error) {
    return copy_runs(runs, count, &code->arena, &code->sent, &code->sent_runs, error);
}

ParitasStatus pt_code_know(ParitasCode *code, const ColumnRun *runs, int32_t count,
                           ParitasError *error) {
    return copy_runs(runs, count, &code->arena, &code->known, &code->known_runs, error);
}

// Counts the runs of set flags within `span`, and stores them unless `runs` is NULL.
static int32_t find_runs(const bool *flags, ColumnRun span, ColumnRun *runs) {
    const int32_t end = span.first + span.length;
    int32_t count = 0;
    for (int32_t column = span.first; column < end; column++) {
        const int32_t first = column;
        while (column < end && flags[column])
            column++;
        if (column > first && runs)
            runs[count] = (ColumnRun){first, column - first};
        count += column > first;
    }
    return count;
}

ParitasStatus pt_runs_from_flags(const bool *flags, int32_t length, Arena *arena, ColumnRun **runs,
                                 int32_t *count, ParitasError *error) {
    PT_ALLOC(arena, *runs, find_runs(flags, (ColumnRun){0, length}, NULL), error);
    *count = find_runs(flags, (ColumnRun){0, length}, *runs);
    return PARITAS_OK;
}

void pt_flags_from_runs(const ColumnRun *runs, int32_t count, bool *flags) {
    for (int32_t i = 0; i < count; i++) {
        if (runs[i].first != PT_PADDING)
            memset(flags + runs[i].first, true, (size_t)runs[i].length);
    }
}

void pt_list_runs(const ColumnRun *runs, int32_t count, int32_t *columns) {
    for (int32_t i = 0; i < count; i++) {
        for (int32_t j = 0; j < runs[i].length; j++)
            *columns++ = runs[i].first == PT_PADDING ? PT_PADDING : runs[i].first + j;
    }
}

void paritas_code_sent_columns(const ParitasCode *code, int32_t *columns) {
    pt_list_runs(code->sent, code->sent_runs, columns);
}

static bool read_position(const char **text, long long *position) {
    const char *start = *text + strspn(*text, " \t");
    char *end = NULL;
    *position = strtoll(start, &end, 10);
    *text = end + strspn(end, " \t");
    return isdigit((unsigned char)*start);
}

static ParitasStatus read_positions(const char *option, const char *list, int32_t columns,
                                    bool *flags, ParitasError *error) {
    for (const char *text = list; text && *list; text = *text ? text + 1 : NULL) {
        const char *item = text;
        long long first = 0;
        bool valid = read_position(&text, &first);
        long long last = first;
        if (valid && *text == '-') {
            text++;
            valid = read_position(&text, &last);
        }
        const int length = (int)strcspn(item, ",");
        PT_REQUIRE(valid && (*text == ',' || !*text) && first <= last, error,
                   "%s: '%.*s' is no position or rising range; write them like 0-15,40", option,
                   length, item);
        PT_REQUIRE(last < columns, error, "%s: '%.*s' is outside the columns 0-%d", option, length,
                   item, columns - 1);
        memset(flags + first, true, (size_t)(last - first + 1));
    }
    return PARITAS_OK;
}

static int32_t keep_sent(const ParitasCode *code, const bool *kept, ColumnRun *runs) {
    int32_t count = 0;
    for (int32_t i = 0; i < code->sent_runs; i++) {
        const bool padding = code->sent[i].first == PT_PADDING;
        if (padding && runs)
            runs[count] = code->sent[i];
        count += padding ? 1 : find_runs(kept, code->sent[i], runs ? runs + count : NULL);
    }
    return count;
}

static ParitasStatus omit_columns(ParitasCode *code, const ParitasCodeSettings *settings,
                                  Arena *scratch, ParitasError *error) {
    const int32_t columns = code->graph.columns * code->graph.z;
    bool *punctured = NULL;
    bool *known = NULL;
    bool *kept = NULL;
    PT_ALLOC(scratch, punctured, columns, error);
    PT_ALLOC(scratch, known, columns, error);
    PT_ALLOC(scratch, kept, columns, error);
    PT_TRY(read_positions("puncture", settings->puncture, columns, punctured, error));
    PT_TRY(read_positions("shorten", settings->shorten, columns, known, error));
    for (int32_t column = 0; column < columns; column++) {
        PT_REQUIRE(!punctured[column] || !known[column], error,
                   "column %d is both punctured and shortened", column);
        kept[column] = !punctured[column] && !known[column];
        if (known[column] && column >= code->message_columns) {
            PT_REQUIRE(!code->generator, error,
                       "shorten: column %d is parity, which this code's standard generator fixes",
                       column);
            code->message_columns = 0;
        }
    }
    pt_flags_from_runs(code->known, code->known_runs, known);
    PT_TRY(
        pt_runs_from_flags(known, columns, &code->arena, &code->known, &code->known_runs, error));
    ColumnRun *sent = NULL;
    PT_ALLOC(&code->arena, sent, keep_sent(code, kept, NULL), error);
    code->sent_runs = keep_sent(code, kept, sent);
    code->sent = sent;
    return PARITAS_OK;
}

ParitasStatus pt_code_omit_columns(ParitasCode *code, const ParitasCodeSettings *settings,
                                   ParitasError *error) {
    if (!settings->puncture && !settings->shorten)
        return PARITAS_OK;
    Arena scratch = {0};
    const ParitasStatus status = omit_columns(code, settings, &scratch, error);
    pt_arena_free(&scratch);
    return status;
}
