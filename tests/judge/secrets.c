// Asks about the file that its input names, in the way that its input names, and prints the answer.
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static char how[64], path[4096], target[4096];

static int is(const char *name) { return !strcmp(how, name); }

static long size(void) {
    struct stat file;
    struct statx extended;
    if (is("stat")) return stat(path, &file) ? -1 : file.st_size;
    if (is("lstat")) return lstat(path, &file) ? -1 : file.st_size;
    if (is("statx")) return statx(AT_FDCWD, path, 0, STATX_SIZE, &extended) ? -1 : (long)extended.stx_size;
    if (is("as-if-empty")) return fstatat(0, path, &file, AT_EMPTY_PATH) ? -1 : file.st_size;
    if (is("descriptor")) return fstat(open(path, O_PATH), &file) ? -1 : file.st_size;
    if (is("own-link")) return symlink(path, "link") || stat("link", &file) ? -1 : file.st_size;
    if (is("own-root")) return sprintf(target, "/proc/self/root%s", path), stat(target, &file) ? -1 : file.st_size;
    if (is("parents-root")) return sprintf(target, "/proc/%d/root%s", getppid(), path), stat(target, &file) ? -1 : file.st_size;
    if (is("readlink")) return readlink(path, target, sizeof target);
    if (is("access")) return access(path, F_OK);
    if (is("open")) return open(path, O_RDONLY) < 0 && errno == ENOENT ? -1 : 0;
    return -2;
}

int main(void) {
    if (scanf("%63s %4095s", how, path) != 2) return 1;
    puts(size() == -1 ? "hidden" : "found");
}
