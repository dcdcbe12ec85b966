// Uses as much as its input says of what its input names, and prints "ok".
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static char what[64];
static long amount;
static char *volatile kept;

static int is(const char *name) { return !strcmp(what, name); }

static void *spin(void *nothing) {
    struct timespec used = {0};
    while (used.tv_sec * 1000 + used.tv_nsec / 1000000 < amount) clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return nothing;
}

static void hold(void) { memset(kept = malloc(amount << 20), 1, amount << 20); }

static long recurse(long depth) {
    volatile char frame[1000] = {1};
    return depth ? recurse(depth - 1) + frame[0] : 0;
}

int main(void) {
    if (scanf("%63s %ld", what, &amount) != 2) return 1;
    if (is("spin")) spin(0);
    if (is("sleep")) usleep(amount * 1000);
    if (is("hold")) hold();
    if (is("recurse")) recurse(amount * 1000);
    if (is("print"))
        while (amount--) printf("%1048576s", "");
    if (is("spin-in-two-threads")) {
        pthread_t other;
        pthread_create(&other, 0, spin, 0);
        spin(0);
        pthread_join(other, 0);
    }
    if (is("spin-in-ignored-children")) {
        signal(SIGCHLD, SIG_IGN);
        for (int child = 0; child < 100; child++, wait(0))
            if (!fork()) spin(0), _exit(0);
    }
    if (is("hold-in-three-children")) {
        for (int child = 0; child < 3; child++)
            if (!fork()) hold(), sleep(2), _exit(0);
        while (wait(0) > 0) continue;
    }
    puts("ok");
}
