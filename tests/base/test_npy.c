#include <math.h>
#include <string.h>

#include "paritas/file.h"
#include "support/test.h"

static ParitasStatus read_dictionary(const char *dictionary, ParitasNpyHeader *header) {
    FILE *stream = tmpfile();
    fprintf(stream, "\x93NUMPY%c%c%c%c%s", 1, 0, (int)strlen(dictionary), 0, dictionary);
    rewind(stream);
    const ParitasStatus status = paritas_npy_read_header(stream, "a.npy", header, &test_error);
    fclose(stream);
    return status;
}

static void the_longest_header_reads_back(void **state) {
    (void)state;
    const ParitasNpyHeader written = {'i', 2, true, true, 8, {1, 2, 3, 4, 5, 6, 7, 1ULL << 48}};
    FILE *stream = tmpfile();
    paritas_npy_write_header(stream, &written);
    const long length = ftell(stream);
    assert_int_equal(length % 64, 0);
    rewind(stream);
    ParitasNpyHeader read;
    assert_ok(paritas_npy_read_header(stream, "a.npy", &read, &test_error));
    assert_int_equal(ftell(stream), length);
    assert_true(read.kind == 'i' && read.item_size == 2 && read.big_endian && read.fortran_order);
    assert_memory_equal(read.shape, written.shape, sizeof read.shape);
    fclose(stream);
}

static void foreign_headers_are_read_or_refused(void **state) {
    (void)state;
    ParitasNpyHeader header;
    assert_ok(
        read_dictionary("{\"shape\":(3L, 4L),\"fortran_order\":False,\"descr\":\"<f8\"}", &header));
    assert_true(header.dimensions == 2 && header.shape[1] == 4 && header.item_size == 8);
    assert_refused(read_dictionary("{'descr':'|O','fortran_order':False,'shape':(1,)}", &header),
                   PARITAS_ERROR_INPUT, "objects");
    assert_refused(read_dictionary("{'descr':'<f4','fortran_order':True,'shape':(4294967296,"
                                   "4294967296)}",
                                   &header),
                   PARITAS_ERROR_INPUT, "too large");
}

static void halves_convert_exactly(void **state) {
    (void)state;
    const uint16_t halves[] = {0x3C00, 0xC100, 0x0001, 0x7BFF, 0xFC00};
    const double expected[] = {1, -2.5, 0x1p-24, 65504, -INFINITY};
    double values[5];
    paritas_npy_to_double(&(ParitasNpyHeader){.kind = 'f', .item_size = 2}, halves, 5, values);
    for (int i = 0; i < 5; i++)
        assert_true(values[i] == expected[i]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_longest_header_reads_back),
        cmocka_unit_test(foreign_headers_are_read_or_refused),
        cmocka_unit_test(halves_convert_exactly),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
