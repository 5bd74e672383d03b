// From a program's steps to operations on bit strings. Addresses here count the bits of one frame.
#include "code/build.h"
#include "code/encode/rings.h"

// Rotations within one word become a carry-less product when there are this many on average.
enum { TERMS_A_PRODUCT = 4 };

typedef struct Compiler {
    const ParitasCode *code;
    const EncoderProgram *program;
    RingEncoder *encoder;
    int32_t operation_count, source_count;
    int64_t used; // bits of memory
    int64_t rings, ring_stride, low, high;
    bool *turned;         // by ring: some step reads it with a shift
    int32_t *writes_left; // by ring
} Compiler;

static int64_t reserve(Compiler *c, int64_t bits) {
    const int64_t address = c->used;
    c->used += PT_ROUND_UP(bits, 64) + 64 * (PT_RING_VECTOR / c->encoder->frames);
    return address;
}

static int32_t items(const Compiler *c, int64_t bits) {
    return (int32_t)(bits / 64 * c->encoder->frames);
}

static void add_operation(Compiler *c, RingKind kind, int64_t target, int64_t bits) {
    const int kept = (int)(target % 64);
    c->encoder->operations[c->operation_count++] = (RingOperation){
        kind, items(c, target), items(c, kept + bits + 63), 0, ~(UINT64_MAX >> kept)};
}

static void add_source(Compiler *c, int64_t address) {
    RingOperation *operation = &c->encoder->operations[c->operation_count - 1];
    address -= __builtin_clzll(~operation->keep);
    operation->count++;
    c->encoder->sources[c->source_count++] =
        (RingSource){items(c, address), (uint64_t)address % 64, 63 - (uint64_t)address % 64};
}

static void copy(Compiler *c, int64_t target, int64_t source, int64_t bits) {
    add_operation(c, PT_RING_SUM, target, bits);
    add_source(c, source);
}

static int64_t ring_address(const Compiler *c, int32_t ring) {
    return c->rings + ring * c->ring_stride;
}

static void double_ring(Compiler *c, int32_t ring) {
    if (c->turned[ring])
        copy(c, ring_address(c, ring) + c->program->z, ring_address(c, ring), c->program->z);
}

static bool same_word(const GraphEdge *terms, int32_t i) {
    return i > 0 && terms[i].column == terms[i - 1].column &&
           terms[i].shift / 64 == terms[i - 1].shift / 64;
}

static void compile_product(Compiler *c, const EncoderStep *step, const GraphEdge *terms) {
    add_operation(c, PT_RING_PRODUCT, c->low, c->program->z + 64);
    for (int32_t i = 0; i < step->count; i++) {
        if (!same_word(terms, i))
            add_source(c, ring_address(c, terms[i].column) + terms[i].shift / 64 * 64);
        c->encoder->sources[c->source_count - 1].left ^= (uint64_t)1 << terms[i].shift % 64;
    }
    copy(c, ring_address(c, step->target), c->low, c->program->z);
    add_source(c, c->high + 64);
}

static void compile_step(Compiler *c, const EncoderStep *step) {
    const GraphEdge *terms = c->program->terms + step->first;
    int32_t words = 0;
    for (int32_t i = 0; i < step->count; i++)
        words += !same_word(terms, i);
    if (step->count > TERMS_A_PRODUCT * words) {
        compile_product(c, step, terms);
    } else {
        add_operation(c, step->kind == PT_STEP_PREFIX ? PT_RING_PREFIX : PT_RING_SUM,
                      ring_address(c, step->target), c->program->z);
        for (int32_t i = 0; i < step->count; i++)
            add_source(c, ring_address(c, terms[i].column) + terms[i].shift);
    }
    double_ring(c, step->target);
}

// Spreads the message over the first `columns` bits of the word, with zeros between its runs.
static void place_message(Compiler *c, int64_t word, int32_t columns) {
    const EncoderProgram *program = c->program;
    const bool in_place = program->message_runs == 1 && program->message->first == 0;
    const int64_t message = in_place ? word : reserve(c, columns);
    int64_t k = 0;
    int32_t placed = 0;
    for (int32_t i = 0; i <= program->message_runs; i++) {
        const ColumnRun run =
            i < program->message_runs ? program->message[i] : (ColumnRun){columns, 0};
        if (run.first > placed)
            add_operation(c, PT_RING_SUM, word + placed, run.first - placed);
        if (run.length > 0 && !in_place)
            copy(c, word + run.first, message + k, run.length);
        k += run.length;
        placed = run.first + run.length;
    }
    c->encoder->message = (BitString){items(c, message), (size_t)k};
}

// Lane 0 of every parity ring, then lane 1, and so on.
static void interleave_parity(Compiler *c, int64_t target) {
    const Graph *graph = &c->code->graph;
    const int64_t string = PT_ROUND_UP(graph->z, 64 * PT_RING_VECTOR / c->encoder->frames);
    const int64_t squares = reserve(c, PT_ROUND_UP(graph->rows, 64) * string);
    for (int32_t first = 0; first < graph->rows; first += 64) {
        add_operation(c, PT_RING_TRANSPOSE, squares + first * string, string);
        for (int32_t row = first; row < PT_MIN(first + 64, graph->rows); row++)
            add_source(c, ring_address(c, graph->columns - graph->rows + row));
    }
    for (int64_t lane = 0; lane < graph->z; lane++) {
        for (int32_t first = 0; first < graph->rows; first += 64)
            copy(c, target + lane * graph->rows + first,
                 squares + (first + lane % 64) * string + lane / 64 * 64,
                 PT_MIN(64, graph->rows - first));
    }
}

static void select_sent(Compiler *c, int64_t word) {
    const ParitasCode *code = c->code;
    const bool in_place = code->sent_runs == 1 && code->sent->first % 64 == 0;
    int64_t target = in_place ? word + code->sent->first : reserve(c, code->info.n);
    c->encoder->codeword = (BitString){items(c, target), (size_t)code->info.n};
    for (const ColumnRun *run = code->sent; !in_place && run < code->sent + code->sent_runs;
         run++) {
        add_operation(c, PT_RING_SUM, target, run->length);
        if (run->first != PT_PADDING)
            add_source(c, word + run->first);
        target += run->length;
    }
}

// Copies parity rings into the word, in order, as soon as they are final. Returns the next one.
static int32_t gather_finished(Compiler *c, int64_t word, int32_t ring) {
    const int64_t z = c->program->z;
    for (; !c->program->column_at && ring < c->code->graph.columns && !c->writes_left[ring];
         ring++) {
        copy(c, word + ring * z, ring_address(c, ring), z);
        c->encoder->column_operations[ring] = c->operation_count;
    }
    return ring;
}

static void compile(Compiler *c) {
    const Graph *graph = &c->code->graph;
    const EncoderProgram *program = c->program;
    const int64_t z = graph->z;
    const int32_t first_parity = graph->columns - graph->rows;
    reserve(c, 0); // a read may start in the word before its string
    const int64_t word = reserve(c, c->code->info.columns);
    c->encoder->word = (BitString){items(c, word), (size_t)c->code->info.columns};
    c->low = reserve(c, z + 64);
    c->high = reserve(c, z + 64);
    c->encoder->spare = items(c, c->high);
    c->rings = reserve(c, 2 * z);
    c->ring_stride = c->used - c->rings;
    c->used = ring_address(c, program->rings);

    place_message(c, word, first_parity * graph->z);
    for (int32_t ring = 0; ring < first_parity; ring++) {
        copy(c, ring_address(c, ring), word + ring * z, z);
        double_ring(c, ring);
    }
    int32_t gathered = gather_finished(c, word, first_parity);
    for (int32_t i = 0; i < program->step_count; i++) {
        compile_step(c, &program->steps[i]);
        c->writes_left[program->steps[i].target]--;
        gathered = gather_finished(c, word, gathered);
    }
    if (program->column_at)
        interleave_parity(c, word + first_parity * z);
    c->encoder->word_operations = c->operation_count;
    select_sent(c, word);
    c->encoder->codeword_operations = c->operation_count;
    reserve(c, 64);
}

ParitasStatus pt_ring_encoder_create(const ParitasCode *code, const EncoderProgram *program,
                                     int32_t frames, Isa isa, Arena *arena, RingEncoder **encoder,
                                     ParitasError *error) {
    PT_ALLOC(arena, *encoder, 1, error);
    Compiler c = {.code = code, .program = program, .encoder = *encoder};
    const int64_t transposed =
        program->column_at ? PT_CEIL_DIV(code->graph.rows, 64) * (program->z + 1) : 0;
    const int64_t operations = 2 * program->message_runs + 1 + 2 * program->rings +
                               3 * program->step_count + transposed + code->sent_runs;
    PT_ALLOC(arena, c.encoder->operations, operations, error);
    PT_ALLOC(arena, c.encoder->sources, operations + program->term_count, error);
    PT_ALLOC(arena, c.turned, program->rings, error);
    for (int32_t i = 0; i < program->term_count; i++)
        c.turned[program->terms[i].column] |= program->terms[i].shift != 0;
    PT_ALLOC(arena, c.encoder->column_operations, program->rings, error);
    PT_ALLOC(arena, c.writes_left, program->rings, error);
    for (int32_t i = 0; i < program->step_count; i++)
        c.writes_left[program->steps[i].target]++;
    c.encoder->frames = frames;
    compile(&c);
    PT_ALLOC(arena, c.encoder->memory, items(&c, c.used), error);
    pt_ring_choose_kernels(c.encoder, isa);
    return PARITAS_OK;
}
