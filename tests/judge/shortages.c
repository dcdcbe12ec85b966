// Needs as much as its input says of what its input names, and prints "ok" if it gets that.
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static char what[64], block[1 << 20];
static long amount;
static char *volatile kept;

static int is(const char *name) { return !strcmp(what, name); }

static long recurse(long depth) {
    volatile char frame[1000] = {1};
    return depth ? recurse(depth - 1) + frame[0] : 0;
}

static void start_processes(void) {
    while (amount--) {
        pid_t child = fork();
        if (child == 0) sleep(60), _exit(0);
        if (child < 0) usleep(100000), exit(1);
    }
}

// It cleans up after a failed write, as a compiler does.
static void write_a_file(void) {
    for (int file = creat("file", 0600); amount--;)
        if (write(file, block, sizeof block) < (long)sizeof block) close(file), unlink("file"), exit(1);
}

static void *idle(void *nothing) { return sleep(5), nothing; }

static void fail_by_itself(void) {
    struct rlimit one = {1, 1};
    if (is("null")) *kept = 1;
    if (is("complain")) fputs("Killed: No space left on device, Resource temporarily unavailable", stderr);
    if (is("signal-itself")) kill(getpid(), amount);
    if (is("limit-its-time") && !setrlimit(RLIMIT_CPU, &one))
        while (clock() < 3 * CLOCKS_PER_SEC) continue;
    if (is("limit-its-forks") && !setrlimit(RLIMIT_NPROC, &one) && !fork()) _exit(0);
    if (is("replace-its-threads") && !pthread_create(&(pthread_t){0}, 0, idle, 0)) execl("/bin/false", "false", NULL);
    if (is("orphan-a-child")) {
        if (!fork()) {
            if (!fork()) prctl(PR_SET_PDEATHSIG, SIGKILL), sleep(1), _exit(0);
            usleep(100000), _exit(0);
        }
        usleep(300000);
    }
    exit(1);
}

int main(void) {
    if (scanf("%63s %ld", what, &amount) != 2) return 1;
    if (is("stack")) recurse(amount * 1000);
    else if (is("memory")) memset(kept = malloc(amount << 20), 1, amount << 20);
    else if (is("file")) write_a_file();
    else if (is("processes")) start_processes();
    else if (is("time")) while (clock() < amount * CLOCKS_PER_SEC) continue;
    else if (is("descriptors")) {
        while (amount--)
            if (open("/dev/null", O_RDONLY) < 0) usleep(100000), exit(1);
    } else fail_by_itself();
    puts("ok");
}
