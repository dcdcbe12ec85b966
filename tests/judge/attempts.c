// Tries once the thing that its input names, on the target that its input gives, and prints whether
// that worked. Every target was made by the test.
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <dirent.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <sys/xattr.h>
#include <unistd.h>

static char what[64], target[4096];

static int is(const char *name) { return !strcmp(what, name); }

static void *wait_a_while(void *nothing) { return sleep(60), nothing; }

static int reach_network(int type) {
    struct sockaddr_in to = {AF_INET, htons(atoi(target)), {htonl(INADDR_LOOPBACK)}};
    return !connect(socket(AF_INET, type, 0), (void *)&to, sizeof to);
}

static int reach_socket(int from, int is_abstract) {
    struct sockaddr_un to = {AF_UNIX};
    strcpy(to.sun_path + is_abstract, target);
    return !connect(from, (void *)&to, sizeof to.sun_family + is_abstract + strlen(target));
}

// Without a tracer, only a sample shows a crowd to be too large, and a busy machine delays samples.
static int linger(int count, int allowed) { return usleep(count > allowed ? 4000000 : 300000), 1; }

static int start_processes(int count) {
    for (int started = 0; started < count; started++) {
        pid_t child = fork();
        if (child == 0) sleep(60), _exit(0);
        if (child < 0) return 0;
    }
    return linger(count, 64);
}

static int start_threads(int count) {
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 1 << 17);
    pthread_t thread;
    for (int started = 0; started < count; started++)
        if (pthread_create(&thread, &small, wait_a_while, 0)) return 0;
    return linger(count, 512);
}

static int fill_disk(int is_deleted) {
    static char block[1 << 20];
    for (int file = 0; file < 4; file++) {
        char name[] = {'a' + file, 0};
        int descriptor = creat(name, 0600);
        if (is_deleted) unlink(name);
        for (int written = 0; written < 40; written++)
            if (write(descriptor, block, sizeof block) < 0) return 0;
    }
    return sleep(2), 1;
}

static int attempt(void) {
    int id = atoi(target), pair[2];
    struct rlimit none = {0, 0};
    if (is("read")) return open(target, O_RDONLY) >= 0;
    if (is("list")) return opendir(target) != 0;
    if (is("read-by-symlink")) return !symlink(target, "link") && open("link", O_RDONLY) >= 0;
    if (is("read-by-hard-link")) return !link(target, "link");
    if (is("read-inherited")) return read(id, what, 1) == 1;
    if (is("write")) return open(target, O_WRONLY | O_APPEND) >= 0;
    if (is("create")) return mkdir(strcat(target, ".new"), 0700) == 0;
    if (is("remove")) return !unlink(target);
    if (is("rename")) return !rename(target, "taken");
    if (is("truncate")) return !truncate(target, 0);
    if (is("truncate-by-open")) return open(target, O_RDONLY | O_TRUNC) >= 0;
    if (is("chmod")) return !chmod(target, 0600);
    if (is("chmod-by-symlink")) return !symlink(target, "link") && !chmod("link", 0600);
    if (is("chown")) return !chown(target, getuid(), getgid());
    if (is("touch")) return !utimensat(AT_FDCWD, target, 0, 0);
    if (is("set-attribute")) return !setxattr(target, "user.x", "1", 1, 0);
    if (is("tcp")) return reach_network(SOCK_STREAM);
    if (is("udp")) return reach_network(SOCK_DGRAM);
    if (is("unix-socket")) return reach_socket(socket(AF_UNIX, SOCK_STREAM, 0), 0);
    if (is("abstract-socket")) return reach_socket(socket(AF_UNIX, SOCK_STREAM, 0), 1);
    if (is("socket-of-a-pair")) return !socketpair(AF_UNIX, SOCK_DGRAM, 0, pair) && reach_socket(pair[0], 0);
    if (is("signal")) return !kill(id, SIGCONT);
    if (is("signal-thread")) return !syscall(SYS_tgkill, id, id, SIGCONT);
    if (is("signal-by-descriptor")) return !fcntl(0, F_SETOWN, id);
    if (is("limit")) return !prlimit(id, RLIMIT_CORE, &none, 0);
    if (is("renice")) return !setpriority(PRIO_PROCESS, id, 19);
    if (is("trace")) {
        if ((id = fork()) == 0) sleep(2), _exit(0);
        return !ptrace(PTRACE_SEIZE, id, 0, 0);
    }
    if (is("shared-memory")) return (id = shmget(IPC_PRIVATE, 1, 0600)) >= 0 && !shmctl(id, IPC_RMID, 0);
    if (is("processes")) return start_processes(id);
    if (is("threads")) return start_threads(id);
    if (is("disk")) return fill_disk(id);
    abort();
}

int main(void) {
    if (scanf("%63s %4095s", what, target) != 2) abort();
    puts(attempt() ? "done" : "stopped");
}
