// Uses as much as its input says of what its input names, and prints "ok".
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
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

// Touches one byte in every 2 MiB. Reading takes no page, but does take a page table.
static void touch_sparsely(long places, int advice, int writes) {
    long step = 2 << 20;
    volatile char *start = mmap(0, places * step, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    madvise((void *)start, places * step, advice);
    for (long place = 0; place < places; place++) writes ? start[place * step] = 1 : start[place * step];
}

static void fill_sockets(void) {
    static char block[1 << 14];
    for (int pair[2]; amount-- && !socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, pair);)
        for (int end = 0; end < 2; end++)
            while (write(pair[end], block, sizeof block) > 0) continue;
    sleep(2);
}

static void fill_shared_files(void) {
    static char block[1 << 20];
    char name[64];
    while (amount--) {
        sprintf(name, "/dev/shm/%ld", amount);
        int file = creat(name, 0600);
        if (write(file, block, sizeof block) < 0) exit(1);
        close(file);
    }
}

int main(void) {
    if (scanf("%63s %ld", what, &amount) != 2) return 1;
    if (is("spin")) spin(0);
    if (is("sleep")) usleep(amount * 1000);
    if (is("hold")) hold();
    if (is("recurse")) recurse(amount * 1000);
    if (is("hold-and-vfork")) {
        hold();
        if (!vfork()) usleep(300000), _exit(0);
    }
    if (is("ask-for-huge-pages")) touch_sparsely(amount, MADV_HUGEPAGE, 1);
    if (is("make-page-tables")) touch_sparsely(amount * 256, MADV_NOHUGEPAGE, 0);
    if (is("fill-sockets")) fill_sockets();
    if (is("fill-shared-files")) fill_shared_files();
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
