// The data go to a nameless file in the target's folder, so that even a killed process leaves
// nothing behind. A file system without such files gets a named temporary one.
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "paritas/file.h"

enum { MAX_LINKS = 40, MAX_NAME_ATTEMPTS = 1000 };

struct ParitasOutputFile {
    FILE *stream;
    bool direct;              // a pipe or device, which cannot be replaced
    char path[PATH_MAX];      // after following symbolic links
    char temporary[PATH_MAX]; // empty while the data have no name
};

static ParitasStatus fail_from_errno(const char *path, ParitasError *error) {
    const int cause = errno;
    const bool bad_path =
        cause == ENOENT || cause == ENOTDIR || cause == EISDIR || cause == ENAMETOOLONG;
    return PT_FAIL(error, bad_path ? PARITAS_ERROR_INPUT : PARITAS_ERROR_SYSTEM,
                   "cannot write %s: %s", path, strerror(cause));
}

// Writes the path of `name` in the folder of `path`. `result` may not overlap either.
static bool sibling_path(const char *path, const char *name, char result[PATH_MAX]) {
    const char *slash = strrchr(path, '/');
    const int folder_length = slash && name[0] != '/' ? (int)(slash + 1 - path) : 0;
    errno = ENAMETOOLONG;
    return snprintf(result, PATH_MAX, "%.*s%s", folder_length, path, name) < PATH_MAX;
}

static bool follow_links(char path[PATH_MAX]) {
    for (int hops = 0; hops < MAX_LINKS; hops++) {
        char target[PATH_MAX] = {0};
        char next[PATH_MAX];
        if (readlink(path, target, sizeof target - 1) < 0)
            return true;
        if (!sibling_path(path, target, next))
            return false;
        memcpy(path, next, strlen(next) + 1);
    }
    errno = ELOOP;
    return false;
}

// Gives an unused name to the file `nameless`, or to a new file if that is negative. Returns the
// descriptor, or -1.
static int claim_temporary_name(ParitasOutputFile *file, int nameless) {
    char source[32];
    snprintf(source, sizeof source, "/proc/self/fd/%d", nameless);
    for (int attempt = 0; attempt < MAX_NAME_ATTEMPTS; attempt++) {
        char name[48];
        snprintf(name, sizeof name, ".paritas-%d-%d", (int)getpid(), attempt);
        if (!sibling_path(file->path, name, file->temporary))
            break;
        int descriptor = nameless;
        if (nameless < 0)
            descriptor = open(file->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        else if (linkat(AT_FDCWD, source, AT_FDCWD, file->temporary, AT_SYMLINK_FOLLOW) != 0)
            descriptor = -1;
        if (descriptor >= 0)
            return descriptor;
        if (errno != EEXIST)
            break;
    }
    file->temporary[0] = '\0';
    return -1;
}

static int open_replacement(ParitasOutputFile *file) {
    char folder[PATH_MAX];
    if (!follow_links(file->path) || !sibling_path(file->path, ".", folder))
        return -1;
    const int descriptor = access("/proc/self/fd", X_OK) == 0
                               ? open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666)
                               : -1;
    return descriptor >= 0 ? descriptor : claim_temporary_name(file, -1);
}

static bool is_standard_output(const struct stat *target) {
    struct stat output;
    return fstat(STDOUT_FILENO, &output) == 0 && output.st_dev == target->st_dev &&
           output.st_ino == target->st_ino;
}

static int open_descriptor(ParitasOutputFile *file) {
    struct stat old;
    if (stat(file->path, &old) != 0)
        return errno == ENOENT && file->path[0] ? open_replacement(file) : -1;
    // /dev/stdout may lead to a plain file that the shell holds open.
    const bool shared = is_standard_output(&old);
    file->direct = shared || !S_ISREG(old.st_mode);
    if (shared)
        return fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
    if (file->direct)
        return open(file->path, O_WRONLY | O_CLOEXEC);
    if (access(file->path, W_OK) != 0)
        return -1;
    const int descriptor = open_replacement(file);
    if (descriptor >= 0)
        fchmod(descriptor, old.st_mode & 0777);
    return descriptor;
}

ParitasStatus paritas_output_file_open(const char *path, ParitasOutputFile **file,
                                       ParitasError *error) {
    PT_REQUIRE(path && file, error, "the path and the result must not be NULL");
    PT_REQUIRE(strlen(path) < PATH_MAX, error, "the output path is too long");
    ParitasOutputFile *created = calloc(1, sizeof *created);
    if (!created)
        return PT_OUT_OF_MEMORY(error);
    memcpy(created->path, path, strlen(path) + 1);
    const int descriptor = open_descriptor(created);
    created->stream = descriptor < 0 ? NULL : fdopen(descriptor, "wb");
    if (!created->stream) {
        const ParitasStatus status = fail_from_errno(path, error);
        if (descriptor >= 0)
            close(descriptor);
        paritas_output_file_discard(created);
        return status;
    }
    *file = created;
    return PARITAS_OK;
}

FILE *paritas_output_file_stream(ParitasOutputFile *file) {
    return file->stream;
}

static bool publish(ParitasOutputFile *file) {
    if (fflush(file->stream) != 0)
        return false;
    if (ferror(file->stream)) {
        errno = errno ? errno : EIO;
        return false;
    }
    if (!file->direct && !file->temporary[0] &&
        claim_temporary_name(file, fileno(file->stream)) < 0)
        return false;
    const int closed = fclose(file->stream);
    file->stream = NULL;
    if (closed != 0 || (!file->direct && rename(file->temporary, file->path) != 0))
        return false;
    file->temporary[0] = '\0';
    return true;
}

ParitasStatus paritas_output_file_commit(ParitasOutputFile *file, ParitasError *error) {
    const ParitasStatus status = publish(file)
                                     ? PARITAS_OK
                                     : PT_FAIL(error, PARITAS_ERROR_SYSTEM, "cannot write %s: %s",
                                               file->path, strerror(errno));
    paritas_output_file_discard(file);
    return status;
}

void paritas_output_file_discard(ParitasOutputFile *file) {
    if (!file)
        return;
    if (file->stream)
        fclose(file->stream);
    if (file->temporary[0])
        unlink(file->temporary);
    free(file);
}
