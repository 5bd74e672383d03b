#include "fixture.h"

// A random solution and the right-hand side that the stencil gives for it.
typedef struct Problem {
    ParitasPoissonSettings settings;
    size_t count;
    ParitasArray solution, f, u;
} Problem;

// Applies -laplace at point `i`. False on the boundary.
static bool apply(const ParitasPoissonSettings *settings, const ParitasArray *u, size_t i,
                  double *value) {
    size_t stride = 1;
    *value = 0;
    for (int axis = settings->dimensions - 1; axis >= 0; stride *= settings->shape[axis--]) {
        const size_t index = i / stride % settings->shape[axis];
        if (index == 0 || index == settings->shape[axis] - 1)
            return false;
        *value += creal(2 * item_at(u, i) - item_at(u, i - stride) - item_at(u, i + stride)) /
                  (settings->spacing[axis] * settings->spacing[axis]);
    }
    return true;
}

// `z` is 0 for two dimensions. The inner points of u start as NaN, which must not matter.
static Problem make_problem(ParitasType type, size_t x, size_t y, size_t z, double y_spacing,
                            double scale) {
    Problem problem = {.settings = paritas_poisson_defaults(), .count = x * y * PT_MAX(z, 1)};
    problem.settings.dimensions = z ? 3 : 2;
    memcpy(problem.settings.shape, (size_t[]){x, y, z}, sizeof problem.settings.shape);
    problem.settings.spacing[1] = y_spacing;
    problem.solution = random_array(type, problem.count, 0);
    problem.f = random_array(type, problem.count, 0);
    problem.u = random_array(type, problem.count, 0);
    for (size_t i = 0; i < problem.count; i++)
        set_item(&problem.solution, i, scale * (1 + item_at(&problem.solution, i)));
    for (size_t i = 0; i < problem.count; i++) {
        double value = 0;
        const bool inner = apply(&problem.settings, &problem.solution, i, &value);
        set_item(&problem.f, i, inner ? value : NAN);
        set_item(&problem.u, i, inner ? NAN : item_at(&problem.solution, i));
    }
    return problem;
}

static ParitasPoissonReport solve(const Problem *problem) {
    ParitasPoissonReport report;
    const ParitasArray u = to_device(problem->u, problem->count);
    assert_ok(paritas_poisson(compute, &problem->settings, &problem->f, &u, &report, &test_error));
    from_device(u, problem->count, &problem->u);
    return report;
}

static void release(const Problem *problem) {
    free(problem->solution.host);
    free(problem->f.host);
    free(problem->u.host);
}

static void check_solved(const Problem *problem, double tolerance) {
    const ParitasPoissonReport report = solve(problem);
    assert_true(report.converged);
    for (size_t i = 0; i < problem->count; i++) {
        double unused = 0;
        const double complex wanted = item_at(&problem->solution, i);
        const bool inner = apply(&problem->settings, &problem->u, i, &unused);
        assert_near(item_at(&problem->u, i), wanted, inner ? tolerance * cabs(wanted) : 0);
    }
    const size_t *shape = problem->settings.shape;
    if (problem->settings.pre_sweeps == 2 && report.relative_residual > pow(0.1, report.cycles))
        fail_msg("%zu x %zu x %zu: only %g after %d cycles", shape[0], shape[1], shape[2],
                 report.relative_residual, report.cycles);
}

static void any_size_converges_tenfold_a_cycle(void **state) {
    (void)state;
    static const size_t shapes[][3] = {{3, 3, 3},    {4, 4, 4},     {5, 6, 7},   {33, 33, 33},
                                       {34, 34, 34}, {3, 50, 70},   {100, 4, 9}, {66, 19, 40},
                                       {3, 3, 0},    {130, 258, 0}, {600, 5, 0}, {64, 1000, 0}};
    for (size_t i = 0; i < (simulated ? 0 : thorough ? 80 : 24); i++) {
        size_t shape[3] = {3 + random_below(40), 3 + random_below(40), 3 + random_below(40)};
        if (i < PT_COUNT(shapes))
            memcpy(shape, shapes[i], sizeof shape);
        if (!shape[2] && !thorough)
            continue; // tests/cli covers two dimensions
        Problem problem = make_problem(PARITAS_TYPE_FLOAT64, shape[0], shape[1], shape[2],
                                       i < 20 ? 1 : exp(4 * test_uniform(&seed) - 2), 1);
        problem.settings.full_multigrid = i % 2;
        check_solved(&problem, 1e-7);
        release(&problem);
    }
}

// Sized for a simulator: several tiles, and grids that do not coincide.
static void one_cycle_gains_a_digit(void **state) {
    (void)state;
    for (size_t z = 0; z <= 6 && (simulated || thorough); z += 6) {
        Problem problem = make_problem(PARITAS_TYPE_FLOAT32, z ? 4 : 5, z ? 14 : 260, z, 1, 1);
        problem.settings.max_cycles = 1;
        problem.settings.full_multigrid = z > 0;
        const ParitasPoissonReport report = solve(&problem);
        assert_true(report.relative_residual < 0.1 && report.cycles == 1 && !report.converged);
        release(&problem);
    }
}

static void settings_are_followed(void **state) {
    (void)state;
    if (simulated)
        skip();
    Problem problem = make_problem(PARITAS_TYPE_FLOAT64, 12, 17, 20, 1, 1);
    problem.settings.pre_sweeps = 0;
    problem.settings.post_sweeps = 3;
    check_solved(&problem, 1e-7);
    problem.settings.has_guess = true;
    assert_int_equal(solve(&problem).cycles, 0);
    problem.settings.rtol = 1e-30;
    const ParitasPoissonReport report = solve(&problem);
    assert_true(!report.converged && report.cycles < 15 && report.relative_residual < 1e-14);
    release(&problem);
}

static void the_scale_of_the_values_does_not_matter(void **state) {
    (void)state;
    for (int i = 0; i < (simulated ? 0 : thorough ? 6 : 2); i++) {
        const double scale = (const double[]){1e-200, 1e200, 1e-28, 1e-10, 1, 1e25}[i];
        const Problem problem =
            make_problem(i < 2 ? PARITAS_TYPE_FLOAT64 : PARITAS_TYPE_FLOAT32, 9, 10, 11, 1, scale);
        check_solved(&problem, i < 2 ? 1e-7 : 1e-3);
        release(&problem);
    }
}

static void bad_problems_are_refused(void **state) {
    (void)state;
    Problem problem = make_problem(PARITAS_TYPE_FLOAT64, 5, 5, 5, 1, 1);
    ParitasPoissonSettings *settings = &problem.settings;
    ParitasPoissonReport report;
    set_item(&problem.f, 62, INFINITY);
    assert_refused(paritas_poisson(compute, settings, &problem.f, &problem.u, &report, &test_error),
                   PARITAS_ERROR_INPUT, "not finite");
    settings->shape[1] = 2;
    assert_refused(paritas_poisson(compute, settings, &problem.f, &problem.u, &report, &test_error),
                   PARITAS_ERROR_INPUT, "axis 1");
    settings->shape[0] = settings->shape[1] = settings->shape[2] = 100000;
    assert_refused(paritas_poisson(compute, settings, &problem.f, &problem.u, &report, &test_error),
                   PARITAS_ERROR_MEMORY, "memory");
    release(&problem);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_size_converges_tenfold_a_cycle),
        cmocka_unit_test(one_cycle_gains_a_digit),
        cmocka_unit_test(settings_are_followed),
        cmocka_unit_test(the_scale_of_the_values_does_not_matter),
        cmocka_unit_test(bad_problems_are_refused),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
