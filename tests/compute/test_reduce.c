#include "fixture.h"

static ParitasReduced reduce(ParitasReduceOperation operation, const ParitasArray *x,
                             const ParitasArray *y, size_t count) {
    ParitasReduced result;
    assert_ok(paritas_reduce(compute, &(ParitasReduction){.operation = operation}, x, y, count,
                             &result, &test_error));
    return result;
}

static void check_against_a_loop(ParitasReduceOperation operation, ParitasType type, size_t count) {
    const ParitasArray x = random_array(type, count, 17);
    const ParitasArray y = random_array(type, count, 17);
    const bool is_min = operation == PARITAS_REDUCE_MIN || operation == PARITAS_REDUCE_ARGMIN;
    long double complex sum = 0;
    double magnitude = 0;
    size_t best = 0;
    for (size_t i = 0; i < count; i++) {
        const double complex item = item_at(&x, i);
        const double complex term = operation == PARITAS_REDUCE_DOT    ? item * item_at(&y, i)
                                    : operation == PARITAS_REDUCE_NORM ? item * conj(item)
                                                                       : item;
        sum += term;
        magnitude += cabs(term);
        if ((creal(item) - creal(item_at(&x, best))) * (is_min ? -1 : 1) > 0)
            best = i;
    }
    const ParitasArray on_device = to_device(x, count);
    const ParitasArray *second = operation == PARITAS_REDUCE_DOT ? &y : NULL;
    const ParitasReduced got = reduce(operation, count % 2 ? &x : &on_device, second, count);
    const double epsilon = 4 * epsilon_of(got.type);
    if (operation == PARITAS_REDUCE_NORM)
        assert_near(got.real, sqrt(magnitude), sqrt(magnitude) * (epsilon + 1e-13));
    else if (operation == PARITAS_REDUCE_SUM || operation == PARITAS_REDUCE_DOT)
        assert_near(got.real + I * got.imaginary, (double complex)sum, magnitude * epsilon);
    else
        assert_near(got.real, item_at(&x, best), 0);
    if (operation == PARITAS_REDUCE_ARGMIN || operation == PARITAS_REDUCE_ARGMAX)
        assert_int_equal(got.position, best);
    paritas_buffer_destroy(device, on_device.buffer);
    free(x.host);
    free(y.host);
}

static void operations_match_a_loop(void **state) {
    (void)state;
    static const ParitasType sample[] = {
        PARITAS_TYPE_FLOAT32, PARITAS_TYPE_UINT16,    PARITAS_TYPE_FLOAT64, PARITAS_TYPE_FLOAT32,
        PARITAS_TYPE_INT8,    PARITAS_TYPE_COMPLEX64, PARITAS_TYPE_INT32};
    const size_t counts[] = {1, 2, 255, 1024, 1025, 16384, simulated ? 16391 : 70001};
    for (ParitasReduceOperation operation = 0; operation <= PARITAS_REDUCE_NORM; operation++)
        for (ParitasType type = PARITAS_TYPE_INT8; type <= PARITAS_TYPE_COMPLEX128; type++) {
            const bool orders = operation > PARITAS_REDUCE_SUM && operation < PARITAS_REDUCE_DOT;
            const bool sampled = type == sample[operation] &&
                                 (simulated || thorough || operation == PARITAS_REDUCE_SUM ||
                                  operation == PARITAS_REDUCE_ARGMIN);
            if (type == PARITAS_TYPE_FLOAT16 || (orders && pt_type_kind(type) == 'c') ||
                !(getenv("PARITAS_LONG_TESTS") || sampled))
                continue;
            for (size_t i = 0; i < PT_COUNT(counts); i++)
                check_against_a_loop(operation, type, counts[i]);
        }
}

static void nan_spreads_and_the_first_is_found(void **state) {
    (void)state;
    const ParitasArray x = random_array(PARITAS_TYPE_FLOAT32, 3000, 0);
    set_item(&x, 2077, NAN);
    set_item(&x, 1500, NAN);
    assert_true(isnan(reduce(PARITAS_REDUCE_SUM, &x, NULL, 3000).real));
    assert_int_equal(reduce(PARITAS_REDUCE_ARGMIN, &x, NULL, 3000).position, 1500);
    if (thorough || simulated) {
        assert_true(isnan(reduce(PARITAS_REDUCE_MIN, &x, NULL, 3000).real));
        assert_true(isnan(reduce(PARITAS_REDUCE_MAX, &x, NULL, 3000).real));
    }
    free(x.host);
}

static void a_long_sum_is_accurate_and_the_same_from_the_host(void **state) {
    (void)state;
    if (simulated)
        skip();
    enum { COUNT = 5000011 }; // more than one piece
    const ParitasArray x = {.type = PARITAS_TYPE_FLOAT32, .host = malloc(COUNT * sizeof(float))};
    double exact = 0;
    for (size_t i = 0; i < COUNT; i++)
        exact += ((float *)x.host)[i] = 0.1F + (float)(i % 3);
    const ParitasArray on_device = to_device(x, COUNT);
    const double sum = reduce(PARITAS_REDUCE_SUM, &x, NULL, COUNT).real;
    assert_near(sum, exact, 4e-7 * exact);
    assert_near(reduce(PARITAS_REDUCE_SUM, &on_device, NULL, COUNT).real, sum, 0);
    paritas_buffer_destroy(device, on_device.buffer);
    free(x.host);
}

static void lengths_pass_32_bits(void **state) {
    (void)state;
    const size_t count = ((size_t)1 << 32) + 12345;
    if (!thorough || simulated)
        skip();
    ParitasArray x = {.type = PARITAS_TYPE_UINT8};
    if (paritas_buffer_create(device, count, &x.buffer, NULL) == PARITAS_OK) {
        assert_ok(paritas_fill(compute, &x, &(ParitasSlice){1, {count}, {1}}, "\0", &test_error));
        assert_ok(paritas_buffer_write(device, x.buffer, count - 2, "\7", 1, &test_error));
    } else {
        x.host = calloc(count, 1);
        set_item(&x, count - 2, 7);
    }
    assert_int_equal(reduce(PARITAS_REDUCE_SUM, &x, NULL, count).integer, 7);
    assert_int_equal(reduce(PARITAS_REDUCE_ARGMAX, &x, NULL, count).position, count - 2);
    paritas_buffer_destroy(device, x.buffer);
    free(x.host);
}

static void a_custom_reduction_uses_its_initial_value_once(void **state) {
    (void)state;
    enum { COUNT = 17000 };
    static uint16_t halves[COUNT];
    for (size_t i = 0; i < COUNT; i++)
        halves[i] = i % 4 ? 0x3C00 : 0xC000; // 1 or -2
    const ParitasArray x = {.type = PARITAS_TYPE_FLOAT16, .host = halves};
    const ParitasReduction reduction = {.operation = PARITAS_REDUCE_CUSTOM,
                                        .accumulator = PARITAS_TYPE_INT32,
                                        .combine = "a + b",
                                        .initial = "-100000",
                                        .map = "x == -2 && i >= 8"};
    ParitasReduced result;
    assert_ok(paritas_reduce(compute, &reduction, &x, NULL, COUNT, &result, &test_error));
    assert_int_equal(result.integer, COUNT / 4 - 2 - 100000);
    assert_ok(paritas_reduce(compute, &reduction, &x, NULL, 0, &result, &test_error));
    assert_int_equal(result.integer, -100000);
}

static void bad_requests_are_refused(void **state) {
    (void)state;
    double value = 1;
    ParitasArray x = {.type = PARITAS_TYPE_FLOAT64, .host = &value};
    ParitasReduction reduction = {.operation = PARITAS_REDUCE_MIN};
    ParitasReduced result;
    assert_near(reduce(PARITAS_REDUCE_SUM, &x, NULL, 0).real, 0, 0);
    assert_refused(paritas_reduce(compute, &reduction, &x, NULL, 0, &result, &test_error),
                   PARITAS_ERROR_INPUT, "empty");
    reduction.accumulator = PARITAS_TYPE_INT32;
    assert_refused(paritas_reduce(compute, &reduction, &x, NULL, 1, &result, &test_error),
                   PARITAS_ERROR_INPUT, "int32");

    ParitasDeviceInfo lacking = *compute->info;
    lacking.has_fp64 = false;
    ParitasCompute small = *compute;
    small.info = &lacking;
    assert_refused(paritas_reduce(&small, &reduction, &x, NULL, 1, &result, &test_error),
                   PARITAS_ERROR_DEVICE, "float64");

    x = to_device(x, 1);
    assert_refused(paritas_reduce(compute, &reduction, &x, NULL, 1000, &result, &test_error),
                   PARITAS_ERROR_INPUT, "too few");
    paritas_buffer_destroy(device, x.buffer);
}

static void check_fill(ParitasType type, bool on_host) {
    enum { SIDE = 7, COUNT = SIDE * SIDE * SIDE };
    const ParitasArray array = random_array(type, COUNT, 7);
    const ParitasArray value = random_array(type, 1, 7);
    double complex wanted[COUNT];
    for (size_t i = 0; i < COUNT; i++)
        wanted[i] = item_at(&array, i);
    ParitasSlice slice = {.dimensions = 3};
    int64_t first = 0;
    for (int64_t axis = 0, unit = (int64_t)SIDE * SIDE; axis < 3; axis++, unit /= SIDE) {
        const int64_t step = 1 + (int64_t)random_below(2);
        const bool backwards = random_below(2);
        slice.shape[axis] = random_below(2) ? (size_t)(SIDE / step) : random_below(4);
        slice.strides[axis] = (backwards ? -step : step) * unit;
        first += backwards ? (SIDE - 1) * unit : 0;
    }
    for (int64_t i = 0; i < (int64_t)slice.shape[0]; i++)
        for (int64_t j = 0; j < (int64_t)slice.shape[1]; j++)
            for (int64_t k = 0; k < (int64_t)slice.shape[2]; k++)
                wanted[first + i * slice.strides[0] + j * slice.strides[1] + k * slice.strides[2]] =
                    item_at(&value, 0);
    const ParitasArray target = on_host ? array : to_device(array, COUNT);
    ParitasArray start = target;
    start.offset += (size_t)first;
    assert_ok(paritas_fill(compute, &start, &slice,
                           (char *)value.host + value.offset * pt_type_size(type), &test_error));
    if (!on_host)
        from_device(target, COUNT, &array);
    for (size_t i = 0; i < COUNT; i++)
        assert_near(item_at(&array, i), wanted[i], 0);
    free(array.host);
    free(value.host);
}

static void fill_touches_only_its_slice(void **state) {
    (void)state;
    const ParitasType types[] = {PARITAS_TYPE_FLOAT64, PARITAS_TYPE_INT8, PARITAS_TYPE_COMPLEX128};
    for (int round = 0; round < 60; round++)
        check_fill(types[thorough || simulated ? round % 3 : 0], round % 2);
    char bytes[4];
    const ParitasArray array = {.type = PARITAS_TYPE_INT8, .host = bytes, .offset = 1};
    assert_refused(paritas_fill(compute, &array, &(ParitasSlice){1, {3}, {-1}}, "x", &test_error),
                   PARITAS_ERROR_INPUT, "before the start");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(operations_match_a_loop),
        cmocka_unit_test(nan_spreads_and_the_first_is_found),
        cmocka_unit_test(a_long_sum_is_accurate_and_the_same_from_the_host),
        cmocka_unit_test(lengths_pass_32_bits),
        cmocka_unit_test(a_custom_reduction_uses_its_initial_value_once),
        cmocka_unit_test(bad_requests_are_refused),
        cmocka_unit_test(fill_touches_only_its_slice),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
