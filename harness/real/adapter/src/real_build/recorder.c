// Preloaded into every process of a real build. It appends the process's arguments to the file
// $FWDCHECK_RUNS, so that a tool is seen as it really starts, behind any launcher or script.

#define _GNU_SOURCE
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// A compiler takes a backend from its own folder before one from PATH, so the stand-in steps in here.
static void become_stand_in(char **argv) {
    const char *folder = getenv("FWDCHECK_BACKENDS");
    char *stand_in;
    if (folder && asprintf(&stand_in, "%s/%s", folder, basename(argv[0])) >= 0) {
        execv(stand_in, argv);
        free(stand_in);
    }
}

// glibc hands a constructor the arguments of `main`.
__attribute__((constructor)) static void record(int argc, char **argv) {
    const char *path = getenv("FWDCHECK_RUNS");
    char *text;
    size_t size;
    FILE *stream;
    if (!path || argc < 1 || !(stream = open_memstream(&text, &size)))
        return;
    fprintf(stream, "%d%c", argc, 0);
    for (int index = 0; index < argc; index++)
        fprintf(stream, "%s%c", argv[index], 0);
    fclose(stream);
    // One write, so that the records of jobs that run side by side do not mix.
    int file = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
    if (file < 0 || write(file, text, size) != (ssize_t)size) {
        perror("fwdcheck: error: cannot record a tool's arguments");
        _exit(1);
    }
    close(file);
    free(text);
    become_stand_in(argv);
}
