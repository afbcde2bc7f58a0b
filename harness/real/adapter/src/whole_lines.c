// Preloaded into a driver that prints its jobs. `clang -###` writes them to standard error byte by
// byte, and those 14,000 system calls are a quarter of its time. This makes one call of each line.

#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static __thread char held[4096];
static __thread size_t held_size;

__attribute__((destructor)) static void flush(void) {
    // A pipe takes this much whole or not at all.
    if (held_size)
        syscall(SYS_write, STDERR_FILENO, held, held_size);
    held_size = 0;
}

ssize_t write(int file, const void *bytes, size_t size) {
    if (file != STDERR_FILENO || held_size + size > sizeof held)
        flush();
    if (file != STDERR_FILENO || size > sizeof held)
        return syscall(SYS_write, file, bytes, size);
    memcpy(held + held_size, bytes, size);
    held_size += size;
    if (memchr(bytes, '\n', size))
        flush();
    return (ssize_t)size;
}
