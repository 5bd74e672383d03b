#include "cli.h"
#include "nr_options.h"
#include "simulation_options.h"

static int transmissions = 1;

static const Option options[] = {
    OPTION_TITLE("HARQ"),
    OPTION_INT("--transmissions", "N", &transmissions, 1, 16,
               "the most for one transport block, with rv in the order 0, 2, 3, 1; default 1"),
    {0},
};

static ExitStatus run(char **operands) {
    (void)operands;
    ParitasNrGeometry geometry;
    const ParitasNrFormat format = nr_format(&geometry);
    const ParitasSimulationSettings settings = simulation_settings();
    ParitasSimulation *simulation = NULL;
    check(paritas_nr_simulation_create(&format, transmissions, &settings, &simulation, &cli_error));
    run_simulation(simulation);
    end_simulation(simulation);
    return EXIT_DONE;
}

const Command nr_simulate_command = {
    .name = "nr simulate",
    .summary = "Measure the error rate of 5G transport blocks, with retransmissions",
    .details = "A frame is a transport block, and an error is one that is lost or wrong after its\n"
               "last transmission. The modulation follows --qm, and Eb/N0 counts one transmission.",
    .examples =
        "paritas nr simulate --mcs 16 --prbs 51 --esn0 2:10:0.5 --transmissions 4 -o harq.json",
    .groups = {json_options, nr_options, options, simulation_options, curve_plot_options,
               decoder_options, device_options},
    .run = run,
};
