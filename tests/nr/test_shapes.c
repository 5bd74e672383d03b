// Every shape of code block works in the memory that was set aside beforehand.
#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"
#include "decode/cpu/layout.h"
#include "nr/block_plan.h"
#include "support/nr_link.h"
#include "support/test.h"

// The linker sends the library's calls here, but not an OpenCL driver's.
static _Atomic int allocations;
// NOLINTBEGIN(bugprone-reserved-identifier,bugprone-macro-parentheses)
#define COUNTED(name, parameters, arguments) \
    void *__real_##name parameters;          \
    void *__wrap_##name parameters {         \
        allocations++;                       \
        return __real_##name arguments;      \
    }
COUNTED(malloc, (size_t size), (size))
COUNTED(calloc, (size_t count, size_t size), (count, size))
COUNTED(realloc, (void *old, size_t size), (old, size))
COUNTED(aligned_alloc, (size_t alignment, size_t size), (alignment, size))
// NOLINTEND(bugprone-reserved-identifier,bugprone-macro-parentheses)

static void check_fit(BlockShape shape, Isa isa, size_t *layout_bytes, size_t *work_bytes) {
    static BlockPlan plan;
    static _Alignas(64) uint8_t memory[1 << 20];
    pt_block_plan_init(&plan, &shape, PT_INT8);
    const size_t layout = pt_layout_bytes(&plan.plan, isa, 1);
    assert_true(layout <= sizeof memory);
    const size_t work = pt_cpu_layout_init(memory, &plan.plan, isa, 1)->work_bytes;
    if (*work_bytes == 0) {
        *layout_bytes = layout + shape.rows * sizeof(Rule);
        *work_bytes = work;
    }
    assert_true(layout <= *layout_bytes && work <= *work_bytes);
}

static void the_largest_shape_needs_the_most_memory(void **state) {
    (void)state;
    uint64_t seed = 1;
    for (Isa isa = 0; isa < PT_ISA_COUNT; isa++) {
        size_t layout_bytes = 0, work_bytes = 0;
        for (int graph = 1; graph <= 2 && pt_isa_available(isa); graph++)
            for (int z = PT_NR_MAX_LIFTING; z > 0; z--)
                for (BlockShape shape = pt_largest_shape(graph, z);
                     pt_nr_shift_set(z) >= 0 && shape.rows >= PT_NR_CORE_ROWS; shape.rows--) {
                    shape.silent_rows = 0;
                    check_fit(shape, isa, &layout_bytes, &work_bytes);
                    shape.silent_rows = test_random(&seed);
                    check_fit(shape, isa, &layout_bytes, &work_bytes);
                }
    }
}

// The slot kernel's gain is only a power of two, which an offset could not rely on.
static void no_fp16_shape_has_an_offset(void **state) {
    (void)state;
    static BlockPlan plan;
    for (int graph = 1; graph <= 2; graph++)
        for (BlockShape shape = pt_largest_shape(graph, 64); shape.rows >= PT_NR_CORE_ROWS;
             shape.rows--) {
            pt_block_plan_init(&plan, &shape, PT_FP16);
            for (int row = 0; row < shape.rows; row++)
                assert_true(plan.rows[row].offset == 0);
        }
}

static void check_slots(const char *device, int slots, int max_prbs) {
    enum { USERS = 4, BLOCKS = 8 };
    ParitasNrSettings settings;
    paritas_nr_default_settings(&settings);
    settings.decoder.device = device;
    settings.max_code_blocks = settings.max_harq_blocks = USERS * BLOCKS;
    settings.max_coded_bits = 1 << 18;
    ParitasNrDecoder *decoder = NULL;
    ParitasNrEncoder *encoder = NULL;
    ParitasNrHarq *harq = NULL;
    allocations = 0;
    assert_ok(paritas_nr_decoder_create(&settings, &decoder, &test_error));
    assert_ok(paritas_nr_encoder_create(&encoder, &test_error));
    assert_ok(paritas_nr_harq_create(decoder, BLOCKS, NULL, &harq, &test_error));
    assert_true(allocations > 0);
    uint64_t seed = 2;
    while (slots-- > 0) {
        Transfer users[USERS];
        ParitasNrReception slot[USERS];
        for (int i = 0; i < USERS; i++) {
            const int prbs = 1 + (int)(test_random(&seed) % max_prbs);
            // The first two are alike, so that they share a work-group.
            users[i] = i == 1 ? transfer_start(users[0].format, &seed)
                              : transfer_allocate(1, (int)(test_random(&seed) % 29), prbs, &seed);
            transfer_send(&users[i], transfer_safe_esn0(&users[i]), 1, PARITAS_LLR_FLOAT32, &seed);
            slot[i] = transfer_reception(&users[i], i == 0 ? harq : NULL);
            slot[i].new_data = true;
        }
        allocations = 0;
        assert_ok(paritas_nr_decode(decoder, slot, USERS, &test_error));
        assert_ok(paritas_nr_encode(encoder, &users[0].format, users[0].sent, users[0].llrs,
                                    &test_error));
        assert_int_equal(allocations, 0);
        for (int i = 0; i < USERS; i++) {
            assert_true(slot[i].result.status == PARITAS_NR_DECODED && transfer_arrived(&users[i]));
            transfer_free(&users[i]);
        }
    }
    paritas_nr_harq_destroy(harq);
    paritas_nr_encoder_destroy(encoder);
    paritas_nr_decoder_destroy(decoder);
}

static void slots_allocate_nothing(void **state) {
    (void)state;
    const char *opencl = getenv("PARITAS_TEST_DEVICE");
    check_slots("cpu", 100, 40);
    check_slots(opencl ? opencl : "opencl", 10, 40);
}

static void a_small_slot_has_no_races(void **state) {
    (void)state;
    check_slots("opencl", 1, 1);
}

int main(int count, char **arguments) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_largest_shape_needs_the_most_memory),
                                       cmocka_unit_test(no_fp16_shape_has_an_offset),
                                       cmocka_unit_test(slots_allocate_nothing)};
    const struct CMUnitTest on_oclgrind[] = {cmocka_unit_test(a_small_slot_has_no_races)};
    if (count > 1 && strcmp(arguments[1], "oclgrind") == 0)
        return cmocka_run_group_tests(on_oclgrind, NULL, NULL);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
