#include "base/gnuplot.h"

#include <errno.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/c_locale.h"
#include "base/error.h"
#include "paritas/file.h"

enum { MAX_SIDE = 16384, PIXELS_PER_INCH = 100 };
enum { PNG, SVG, PDF, TEXT, FORMATS };
static const char *const extensions[FORMATS] = {".png", ".svg", ".pdf", ".txt"};

// Gnuplot's standard streams are unnamed files, so that no path enters its script and no pipe can
// fill or break.
enum { SCRIPT, DRAWING, MESSAGES, STREAMS };

// Every byte goes in octal: quotes and backquotes are then plain characters.
void pt_gnuplot_quote(FILE *script, const char *before, const char *text, const char *after) {
    fprintf(script, "%s\"", before);
    for (const unsigned char *at = (const unsigned char *)text; at && *at; at++)
        fprintf(script, "\\%03o", *at < ' ' ? ' ' : *at);
    fprintf(script, "\"%s", after);
}

static ParitasStatus find_format(const ParitasPicture *picture, int *format, ParitasError *error) {
    PT_REQUIRE(picture->path || picture->terminal, error, "a picture needs a path or a terminal");
    PT_REQUIRE((unsigned)picture->width <= MAX_SIDE && (unsigned)picture->height <= MAX_SIDE, error,
               "a picture's sides must be from 1 to %d", MAX_SIDE);
    const char *extension = picture->path ? strrchr(picture->path, '.') : extensions[TEXT];
    for (*format = 0; extension && *format < FORMATS; ++*format)
        if (!strcasecmp(extension, extensions[*format]))
            return PARITAS_OK;
    return PT_FAIL(error, PARITAS_ERROR_INPUT,
                   "the picture '%s' must end in .png, .svg, .pdf or .txt", picture->path);
}

static void write_script(FILE *script, const GnuplotJob *job, int format) {
    const ParitasPicture *picture = job->picture;
    int width = format == TEXT ? job->text_width : job->width;
    int height = format == TEXT ? job->text_height : job->height;
    width = picture->width ? picture->width : width;
    height = picture->height ? picture->height : height;
    const locale_t previous = pt_enter_c_locale();
    fputs("set encoding utf8\nset terminal ", script);
    if (format == PDF)
        fprintf(script, "pdfcairo font 'sans,14' size %gin,%gin", (double)width / PIXELS_PER_INCH,
                (double)height / PIXELS_PER_INCH);
    else
        fprintf(script, "%s size %d,%d",
                format == PNG   ? "pngcairo font 'sans,11'"
                : format == SVG ? "svg font 'sans-serif,14' background 'white'"
                                : "dumb nofeed",
                width, height);
    fputs(" noenhanced\n", script);
    job->write(script, job, format == TEXT);
    pt_leave_c_locale(previous);
}

static ParitasStatus report_failure(FILE *messages, ParitasError *error) {
    char line[256], last[sizeof line] = "no message";
    rewind(messages);
    while (fgets(line, sizeof line, messages))
        if (line[strspn(line, " \t\n")])
            memcpy(last, line, sizeof line);
    last[strcspn(last, "\n")] = 0;
    return PT_FAIL(error, PARITAS_ERROR_SYSTEM, "gnuplot failed: %s", last + strspn(last, " \t"));
}

static ParitasStatus run_gnuplot(FILE **streams, ParitasError *error) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int i = 0; i < STREAMS; i++)
        posix_spawn_file_actions_adddup2(&actions, fileno(streams[i]), i);
    char *const arguments[] = {"gnuplot", "--default-settings", NULL};
    pid_t child;
    const int refusal = posix_spawnp(&child, arguments[0], &actions, NULL, arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    if (refusal)
        return PT_FAIL(error, PARITAS_ERROR_SYSTEM,
                       "cannot run gnuplot (%s); pictures need the package gnuplot-nox",
                       strerror(refusal));
    int outcome = 0;
    (void)TEMP_FAILURE_RETRY(waitpid(child, &outcome, 0));
    return outcome ? report_failure(streams[MESSAGES], error) : PARITAS_OK;
}

static void copy_stream(FILE *from, FILE *to) {
    char block[4096];
    rewind(from);
    for (size_t bytes; (bytes = fread(block, 1, sizeof block, from));)
        fwrite(block, 1, bytes, to);
}

static ParitasStatus draw_to(FILE *output, const GnuplotJob *job, int format, ParitasError *error) {
    FILE *streams[STREAMS] = {tmpfile(), tmpfile(), tmpfile()};
    bool ready = streams[SCRIPT] && streams[DRAWING] && streams[MESSAGES];
    if (ready) {
        write_script(streams[SCRIPT], job, format);
        ready = !ferror(streams[SCRIPT]) && !fseek(streams[SCRIPT], 0, SEEK_SET) &&
                !fflush(streams[SCRIPT]);
    }
    const ParitasStatus status =
        ready ? run_gnuplot(streams, error)
              : PT_FAIL(error, PARITAS_ERROR_SYSTEM, "cannot write a temporary file: %s",
                        strerror(errno));
    if (status == PARITAS_OK && output) {
        copy_stream(streams[DRAWING], output);
        fputs(format == TEXT ? "\n" : "", output);
    }
    for (int i = 0; i < STREAMS; i++)
        if (streams[i])
            (void)fclose(streams[i]);
    return status;
}

static ParitasStatus draw(const GnuplotJob *job, bool keep, ParitasError *error) {
    int format;
    PT_TRY(find_format(job->picture, &format, error));
    if (!job->picture->path)
        return draw_to(keep ? job->picture->terminal : NULL, job, format, error);
    ParitasOutputFile *file;
    PT_TRY(paritas_output_file_open(job->picture->path, &file, error));
    const ParitasStatus status =
        draw_to(keep ? paritas_output_file_stream(file) : NULL, job, format, error);
    if (status == PARITAS_OK && keep)
        return paritas_output_file_commit(file, error);
    paritas_output_file_discard(file);
    return status;
}

ParitasStatus pt_gnuplot_draw(const GnuplotJob *job, ParitasError *error) {
    return draw(job, true, error);
}

static void write_nothing(FILE *script, const GnuplotJob *job, bool as_text) {
    (void)script, (void)job, (void)as_text;
}

ParitasStatus paritas_picture_check(const ParitasPicture *picture, ParitasError *error) {
    const GnuplotJob job = {picture, 640, 480, 80, 24, .write = write_nothing};
    return draw(&job, false, error);
}
