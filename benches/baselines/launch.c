// The least that a judge can do with solverd's sandbox layers: `launch PROGRAM TESTS COUNT` runs
// PROGRAM on TESTS/0.in, TESTS/1.in and so on, and compares each output with the `.out` file.
//
// Like solverd, it enters its namespaces and installs a seccomp filter once, and gives each run
// hard rlimits, a tracer, Landlock rules and a second filter. Unlike solverd, it has no supervisor,
// scratch folder, meter, cache or report, and its filters are only a few rules long.
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/landlock.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define MUST(condition) ((condition) ? (void)0 : (perror(#condition), _exit(1)))

static const char *const SYSTEM[] = {
    "/usr/bin", "/usr/sbin", "/usr/lib", "/usr/lib64", "/usr/libexec", "/usr/include", "/usr/share",
    "/usr/local/bin", "/usr/local/lib", "/usr/local/include", "/etc/ld.so.cache", "/etc/localtime",
    "/dev/null", "/dev/zero", "/dev/random", "/dev/urandom", "/proc/cpuinfo", "/proc/meminfo",
};

static void write_file(const char *path, const char *format, int id) {
    int file = open(path, O_WRONLY);
    MUST(dprintf(file, format, id, id) > 0 && !close(file));
}

// Returns in process 1 of the new namespaces. Where they are forbidden, solverd does without too.
static void enter_namespaces(void) {
    int user = geteuid(), group = getegid(), status;
    if (unshare(CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWNET | CLONE_NEWIPC | CLONE_NEWPID)) return;
    write_file("/proc/self/setgroups", "deny", 0);
    write_file("/proc/self/uid_map", "%d %d 1", user);
    write_file("/proc/self/gid_map", "%d %d 1", group);
    if (fork()) exit(wait(&status) < 0 || status);
    mount("proc", "/proc", "proc", MS_NOSUID | MS_NODEV | MS_NOEXEC, 0);
}

static void filter(int first, int second, unsigned action) {
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, first, 2, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, second, 1, 0),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
        BPF_STMT(BPF_RET | BPF_K, action),
    };
    MUST(!syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &(struct sock_fprog){COUNT(rules), rules}));
}

static void allow_reading(int rules, const char *path) {
    struct landlock_path_beneath_attr rule = {
        LANDLOCK_ACCESS_FS_EXECUTE | LANDLOCK_ACCESS_FS_READ_FILE, open(path, O_PATH | O_CLOEXEC)};
    if (rule.parent_fd >= 0) MUST(!syscall(SYS_landlock_add_rule, rules, LANDLOCK_RULE_PATH_BENEATH, &rule, 0));
}

static void limit(int resource, rlim_t value) { MUST(!setrlimit(resource, &(struct rlimit){value, value})); }

static void run(char *program, int rules, int input, int output) {
    pid_t child = vfork();
    if (child == 0) {
        MUST(dup2(input, 0) == 0 && dup2(output, 1) == 1 && setsid() > 0);
        limit(RLIMIT_CPU, 4), limit(RLIMIT_FSIZE, 64 << 20), limit(RLIMIT_NOFILE, 1024), limit(RLIMIT_CORE, 0);
        MUST(!ptrace(PTRACE_TRACEME, 0, 0, 0) && !syscall(SYS_landlock_restrict_self, rules, 0));
        filter(SYS_clone, SYS_kill, SECCOMP_RET_TRACE);
        MUST(!execve(program, (char *[]){program, 0}, (char *[]){0}));
    }
    int status;
    MUST(waitpid(child, &status, 0) == child);
    MUST(!ptrace(PTRACE_SETOPTIONS, child, 0, PTRACE_O_TRACESECCOMP | PTRACE_O_EXITKILL));
    while (WIFSTOPPED(status)) MUST(!ptrace(PTRACE_CONT, child, 0, 0) && waitpid(child, &status, 0) == child);
    MUST(status == 0);
}

static int open_test(const char *folder, int number, const char *extension) {
    char path[4096];
    snprintf(path, sizeof path, "%s/%d.%s", folder, number, extension);
    return open(path, O_RDONLY | O_CLOEXEC);
}

int main(int count, char **arguments) {
    MUST(count == 4);
    enter_namespaces();
    MUST(!prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
    filter(SYS_socket, SYS_io_uring_setup, SECCOMP_RET_ERRNO | ENOSYS);
    struct landlock_ruleset_attr handled = {(LANDLOCK_ACCESS_FS_MAKE_SYM << 1) - 1};
    int rules = syscall(SYS_landlock_create_ruleset, &handled, sizeof handled, 0);
    for (size_t index = 0; index < COUNT(SYSTEM); index++) allow_reading(rules, SYSTEM[index]);
    allow_reading(rules, arguments[1]);

    for (int test = 0; test < atoi(arguments[3]); test++) {
        int input = open_test(arguments[2], test, "in"), answer = open_test(arguments[2], test, "out"), output[2];
        MUST(!pipe2(output, O_CLOEXEC));
        run(arguments[1], rules, input, output[1]);
        close(output[1]);
        char written[4096], expected[4096];
        ssize_t length = read(output[0], written, sizeof written);
        MUST(length > 0 && length == read(answer, expected, sizeof expected) && !memcmp(written, expected, length));
        close(input), close(answer), close(output[0]);
    }
}
