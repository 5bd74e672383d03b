#include "cli.h"
#include "simulation_options.h"

static ParitasCurvePlot plot;
static const char *title;

const Option curve_plot_options[] = {
    OPTION_TITLE("Picture"),
    OPTION_FLAG("--capacity", &plot.capacity, "mark the channel's capacity limit"),
    OPTION_CHOICE("--show", "both|fer|ber", &plot.rates, "the error rates to draw; default both"),
    OPTION_TEXT("--title", "TEXT", &title, "default none"),
    {0},
};

ParitasPicture open_picture(const char *path) {
    const ParitasPicture picture = {
        .path = is_standard_stream(path) ? NULL : path, .terminal = stdout, .title = title};
    check(paritas_picture_check(&picture, &cli_error));
    return picture;
}

ParitasCurvePlot curve_plot(void) {
    return plot;
}
