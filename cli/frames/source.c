#include "source.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "output.h"

// The default of 64 KiB holds too few frames for a batch.
enum { PIPE_BYTES = 1 << 20 };

Source source_open(const char *path) {
    const bool standard = is_standard_stream(path);
    Source source = {.stream = standard ? stdin : fopen(path, "rb"),
                     .name = standard ? "standard input" : path};
    struct stat status;
    if (!source.stream || fstat(fileno(source.stream), &status) != 0)
        fail_input("cannot read %s: %s", source.name, strerror(errno));
    if (S_ISDIR(status.st_mode))
        fail_input("cannot read %s: %s", source.name, strerror(EISDIR));
    setvbuf(source.stream, NULL, _IONBF, 0);
    source.regular = S_ISREG(status.st_mode);
    source.size = source.regular ? status.st_size : 0;
    if (S_ISFIFO(status.st_mode))
        fcntl(fileno(source.stream), F_SETPIPE_SZ, PIPE_BYTES);
    return source;
}

static void unmap(Source *source) {
    if (source->window)
        munmap(source->window, source->window_bytes);
    source->window = NULL;
}

static void report_lost_pages(int signal_number) {
    (void)signal_number;
    static const char MESSAGE[] = "paritas: the input file shrank or failed while it was read\n";
    const ssize_t ignored = write(STDERR_FILENO, MESSAGE, sizeof MESSAGE - 1);
    (void)ignored;
    _exit(EXIT_SYSTEM);
}

const void *source_map(Source *source, size_t bytes) {
    unmap(source);
    const int file = fileno(source->stream);
    const off_t position = source->regular ? lseek(file, 0, SEEK_CUR) : -1;
    if (position < 0 || position + bytes > source->size)
        return NULL;
    const size_t lead = position % sysconf(_SC_PAGESIZE);
    uint8_t *window = mmap(NULL, lead + bytes, PROT_READ, MAP_SHARED, file, position - lead);
    if (window == MAP_FAILED)
        return NULL;
    sigaction(SIGBUS, &(struct sigaction){.sa_handler = report_lost_pages}, NULL);
    source->window = window;
    source->window_bytes = lead + bytes;
    lseek(file, bytes, SEEK_CUR);
    return window + lead;
}

void source_close(Source *source) {
    unmap(source);
    if (source->stream != stdin)
        fclose(source->stream);
}

static bool wait_for_bytes(const Source *source, int milliseconds) {
    struct pollfd request = {.fd = fileno(source->stream), .events = POLLIN};
    return poll(&request, 1, milliseconds) > 0;
}

size_t source_read(Source *source, void *bytes, size_t capacity) {
    while (!source->ended) {
        const ssize_t count = read(fileno(source->stream), bytes, capacity);
        if (count > 0)
            return count;
        source->ended = count == 0;
        if (count < 0 && errno == EAGAIN)
            wait_for_bytes(source, -1);
        else if (count < 0 && errno != EINTR)
            fail_system("cannot read %s: %s", source->name, strerror(errno));
    }
    return 0;
}

bool source_is_ready(const Source *source) {
    return source->regular || source->ended || wait_for_bytes(source, 0);
}
