// Sizes and the transmit chain, against outside vectors and a literal model.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"
#include "nr/crc.h"
#include "support/nr_model.h"
#include "support/test.h"

static ParitasNrEncoder *encoder;

static uint8_t *random_bits(uint64_t *seed, int count) {
    uint8_t *bits = malloc(count + 24);
    for (int i = 0; i < count; i++)
        bits[i] = test_random(seed) & 1;
    return bits;
}

static void crc_matches_long_division(void **state) {
    (void)state;
    static const uint32_t POLYNOMIALS[] = {0x1864CFB, 0x1800063, 0x11021};
    static Crcs crcs;
    pt_crcs_init(&crcs);
    uint64_t seed = 1;
    for (int count = 0; count < 2600; count++) {
        Crc *crc = &crcs.of[count % 3];
        const int width = pt_crc_bits(count % 3);
        uint8_t *bits = random_bits(&seed, count), packed[400];
        model_append_crc(bits, count, POLYNOMIALS[count % 3], width);
        uint32_t wanted = 0;
        for (int i = 0; i < width; i++)
            wanted |= (uint32_t)bits[count + i] << (31 - i);
        paritas_pack_bits(bits, count + width, 1, packed);
        assert_int_equal(pt_crc(crc, packed, count), wanted);
        assert_int_equal(pt_crc(crc, packed, count + width), 0);
        for (Crc slower = *crc; slower.method > PT_CRC_TABLE;) {
            slower.method--;
            assert_int_equal(pt_crc(&slower, packed, count), wanted);
        }
        free(bits);
    }
}

// The arrays have their exact sizes, so that a sanitizer sees any overrun.
static void check_against_model(const ParitasNrFormat *format, uint64_t *seed) {
    const size_t bytes = pt_packed_bytes(format->coded_bits);
    uint8_t *bits = random_bits(seed, format->tbs), *payload = malloc(pt_packed_bytes(format->tbs));
    uint8_t *coded = malloc(format->coded_bits), *wanted = malloc(bytes), *got = malloc(bytes);
    paritas_pack_bits(bits, format->tbs, 1, payload);
    model_encode(format, bits, coded);
    paritas_pack_bits(coded, format->coded_bits, 1, wanted);
    memset(got, 0xFF, bytes);
    assert_ok(paritas_nr_encode(encoder, format, payload, got, &test_error));
    if (memcmp(got, wanted, bytes) != 0)
        fail_msg("A %d R %g G %d qm %d layers %d rv %d lbrm %d", format->tbs, format->rate,
                 format->coded_bits, format->qm, format->layers, format->rv, format->tbs_lbrm);
    free(bits), free(payload), free(coded), free(wanted), free(got);
}

static void random_formats_match_the_model(void **state) {
    (void)state;
    uint64_t seed = 2;
    for (int i = 0; i < (getenv("PARITAS_LONG_TESTS") ? 50000 : 1200); i++) {
        const ParitasNrFormat format = model_random_format(&seed, 30000);
        check_against_model(&format, &seed);
    }
}

static void both_sides_of_each_boundary_match_the_model(void **state) {
    (void)state;
    static const int LAST_SIZES[] = {176, 292, 544, 624, 3824, 7608, 8424, 16824};
    uint64_t seed = 3;
    for (size_t i = 0; i < PT_COUNT(LAST_SIZES); i++)
        for (int tbs = LAST_SIZES[i] - 2; tbs <= LAST_SIZES[i] + 6; tbs++)
            for (int quarters = 1; quarters <= 3; quarters++) {
                const ParitasNrFormat format = {.tbs = tbs,
                                                .coded_bits = 2 * tbs,
                                                .rate = quarters / 4.0,
                                                .qm = 2,
                                                .layers = 1};
                Model model;
                ParitasNrGeometry geometry;
                if (model_sizes(&format, &model))
                    check_against_model(&format, &seed);
                else
                    assert_refused(paritas_nr_geometry(&format, &geometry, &test_error),
                                   PARITAS_ERROR_INPUT, "not a transport block size");
            }
}

static uint8_t *from_hex(const char *text, size_t bits) {
    uint8_t *bytes = malloc(pt_packed_bytes(bits));
    for (size_t i = 0; i < pt_packed_bytes(bits); i++)
        bytes[i] = (uint8_t)strtol((char[]){text[2 * i], text[2 * i + 1], 0}, NULL, 16);
    return bytes;
}

static void check_vector(const ParitasNrFormat *format, const uint8_t *payload, const char *hex) {
    const size_t bytes = pt_packed_bytes(format->coded_bits);
    uint8_t *wanted = from_hex(hex, format->coded_bits), *got = malloc(bytes);
    assert_ok(paritas_nr_encode(encoder, format, payload, got, &test_error));
    assert_memory_equal(got, wanted, bytes);
    free(wanted), free(got);
}

// A record gives the format first, then what follows from it.
static void outside_vectors_match(void **state) {
    (void)state;
    FILE *file = fopen(test_shared_path("vectors/nr_transport_block.txt"), "r");
    ParitasNrFormat f = {0};
    ParitasNrGeometry g = {0};
    const struct {
        const char *key;
        int32_t *input, *result;
    } fields[] = {{"A ", &f.tbs, NULL},
                  {"G ", &f.coded_bits, NULL},
                  {"Qm ", &f.qm, NULL},
                  {"layers ", &f.layers, NULL},
                  {"rv ", &f.rv, NULL},
                  {"tbs_lbrm ", &f.tbs_lbrm, NULL},
                  {"C ", NULL, &g.code_blocks},
                  {"bg ", NULL, &g.block.base_graph},
                  {"Z ", NULL, &g.block.lifting},
                  {"K ", NULL, &g.message_bits},
                  {"k0 ", NULL, &g.start},
                  {"Ncb ", NULL, &g.block.buffer_bits},
                  {"E ", NULL, &g.block.coded_bits}};
    char *line = NULL;
    size_t capacity = 0;
    uint8_t *payload = NULL;
    int cases = 0;
    while (getline(&line, &capacity, file) > 0) {
        for (size_t i = 0; i < PT_COUNT(fields); i++) {
            const size_t length = strlen(fields[i].key);
            if (strncmp(line, fields[i].key, length) != 0)
                continue;
            const int32_t value = (int32_t)strtol(line + length, NULL, 10);
            if (fields[i].input) {
                *fields[i].input = value;
                continue;
            }
            assert_ok(paritas_nr_geometry(&f, &g, &test_error));
            assert_int_equal(*fields[i].result, value);
        }
        if (strncmp(line, "R ", 2) == 0)
            f.rate = strtod(line + 2, NULL);
        if (strncmp(line, "tb ", 3) == 0) {
            free(payload);
            payload = from_hex(line + 3, f.tbs);
        }
        if (strncmp(line, "out ", 4) == 0) {
            check_vector(&f, payload, line + 4);
            cases++;
        }
    }
    assert_in_range(cases, 53, 1000);
    free(payload), free(line), fclose(file);
}

static void mcs_tables_match_the_standard(void **state) {
    (void)state;
    FILE *file = fopen(test_shared_path("standards/nr_mcs_tbs.txt"), "r");
    ParitasNrAllocation allocation = {.prbs = 10, .res_per_prb = 144, .layers = 1};
    char line[256];
    int entries = 0;
    while (fgets(line, sizeof line, file) && strncmp(line, "tbs", 3) != 0) {
        allocation.mcs_table += line[0] == 'm';
        if (line[0] == 'm' || line[0] == '#')
            continue;
        char *next = line;
        allocation.mcs = (int32_t)strtol(next, &next, 10);
        const long qm = strtol(next, &next, 10);
        const double rate = strtod(next, NULL) / 1024;
        ParitasNrFormat format;
        const ParitasStatus status = paritas_nr_allocate(&allocation, &format, &test_error);
        if (rate == 0)
            assert_refused(status, PARITAS_ERROR_INPUT, "reserved");
        else
            assert_true(status == PARITAS_OK && format.qm == qm && format.rate == rate);
        entries++;
    }
    assert_int_equal(entries, 96);
    fclose(file);
}

static void allocations_give_known_sizes(void **state) {
    (void)state;
    // Table, MCS, PRBs, elements, layers, and the size worked out from clause 5.1.3.2.
    static const int32_t CASES[][6] = {{1, 0, 1, 12, 1, 24},         {1, 9, 10, 144, 1, 1928},
                                       {1, 0, 106, 156, 1, 3848},    {1, 16, 20, 144, 1, 7424},
                                       {1, 28, 106, 144, 1, 83976},  {2, 27, 273, 156, 4, 1277992},
                                       {2, 27, 273, 168, 4, 1277992}};
    for (size_t i = 0; i < PT_COUNT(CASES); i++) {
        const int32_t *c = CASES[i];
        const ParitasNrAllocation allocation = {c[0], c[1], c[2], c[3], c[4], {0}};
        ParitasNrFormat format;
        assert_ok(paritas_nr_allocate(&allocation, &format, &test_error));
        assert_int_equal(format.tbs, c[5]);
    }
}

static void every_allocation_can_be_segmented(void **state) {
    (void)state;
    ParitasNrAllocation a = {0};
    for (a.mcs_table = 1; a.mcs_table <= 3; a.mcs_table++)
        for (a.mcs = 0; a.mcs < (a.mcs_table == 2 ? 28 : 29); a.mcs++)
            for (a.prbs = 1; a.prbs <= 275; a.prbs++)
                for (a.res_per_prb = 6; a.res_per_prb <= 168; a.res_per_prb += 6) {
                    ParitasNrFormat format;
                    ParitasNrGeometry geometry;
                    a.layers = 1 + (a.prbs + a.res_per_prb / 6) % 4;
                    assert_ok(paritas_nr_allocate(&a, &format, &test_error));
                    assert_ok(paritas_nr_geometry(&format, &geometry, &test_error));
                    assert_int_equal(format.tbs % 8, 0);
                }
}

static void bad_formats_name_their_fault(void **state) {
    (void)state;
    const ParitasNrFormat good = {
        .tbs = 9000, .coded_bits = 18000, .rate = 0.5, .qm = 2, .layers = 1};
    ParitasNrFormat f;
    const struct {
        int32_t *field, value;
        const char *words;
    } faults[] = {{&f.tbs, 0, "size"},
                  {&f.tbs, INT32_MAX, "size"},
                  {&f.qm, 3, "qm"},
                  {&f.layers, 0, "layers"},
                  {&f.rv, 4, "rv"},
                  {&f.coded_bits, 18001, "multiple"},
                  {&f.coded_bits, 2, "empty"},
                  {&f.coded_bits, -2, "coded bits"},
                  {&f.tbs_lbrm, 1, "no buffer"},
                  {&f.base_graph, 3, "base graph"}};
    for (size_t i = 0; i < PT_COUNT(faults); i++) {
        f = good;
        *faults[i].field = faults[i].value;
        uint8_t byte = 0;
        assert_refused(paritas_nr_encode(encoder, &f, &byte, &byte, &test_error),
                       PARITAS_ERROR_INPUT, faults[i].words);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(crc_matches_long_division),
        cmocka_unit_test(random_formats_match_the_model),
        cmocka_unit_test(both_sides_of_each_boundary_match_the_model),
        cmocka_unit_test(outside_vectors_match),
        cmocka_unit_test(mcs_tables_match_the_standard),
        cmocka_unit_test(allocations_give_known_sizes),
        cmocka_unit_test(every_allocation_can_be_segmented),
        cmocka_unit_test(bad_formats_name_their_fault),
    };
    if (paritas_nr_encoder_create(&encoder, NULL) != PARITAS_OK)
        return 1;
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    paritas_nr_encoder_destroy(encoder);
    return failures;
}
