// The least that a hot folder can do with solverd's promises: `spool` answers each file in `inbox`
// with its own first line, on two threads.
//
// Like solverd, it looks each name up in every folder, looks for a writer before it reads a file
// and after it claims it, writes the answer under a hidden name, keeps a log, and syncs a group of
// answers and their names before their inputs go to the archive. Unlike solverd, it opens each
// folder once, solves nothing, and has no queue, journal or record of crashes.
#define _GNU_SOURCE
#include <dirent.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MUST(condition) ((condition) ? (void)0 : (perror(#condition), _exit(1)))
#define NAME(format, index) ({ snprintf(name, sizeof name, format, files[index]->d_name); name; })

enum { GROUP = 1000 };

static int inbox, outbox, logs, archive, quarantine, count, next;
static struct dirent **files;

static int exists(int folder, const char *name) {
    struct stat status;
    return !fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW);
}

static int open_unless_written(const char *name) {
    struct stat status;
    int file = openat(inbox, name, O_RDONLY);
    MUST(!fstat(file, &status) && !fcntl(file, F_SETLEASE, F_RDLCK) && !fcntl(file, F_SETLEASE, F_UNLCK));
    return file;
}

static void write_file(int folder, const char *name, int flags, const char *text, size_t length) {
    int file = openat(folder, name, O_WRONLY | O_CREAT | flags, 0666);
    MUST(write(file, text, length) == (ssize_t)length && !close(file));
}

static void answer_group(int first, int end) {
    char name[300], text[4096];
    for (int index = first; index < end; index++) {
        const char *own = files[index]->d_name;
        MUST(exists(inbox, own) && !exists(outbox, own) && !exists(archive, own));
        int input = open_unless_written(own);
        ssize_t length = read(input, text, sizeof text - 1);
        MUST(length > 0 && !close(input));
        text[length] = 0;
        write_file(outbox, NAME(".%s.tmp", index), O_EXCL, text, strcspn(text, "\n"));
    }
    MUST(!syncfs(outbox));
    for (int index = first; index < end; index++) {
        int answer = openat(outbox, NAME(".%s.tmp", index), O_RDONLY);
        MUST(!sync_file_range(answer, 0, 0, SYNC_FILE_RANGE_WAIT_BEFORE) && !close(answer));
    }
    for (int index = first; index < end; index++) {
        const char *own = files[index]->d_name;
        MUST(exists(inbox, own) && !exists(logs, NAME("%s.log", index)) && !exists(quarantine, own));
        MUST(!renameat2(inbox, own, inbox, NAME(".claimed-%s", index), RENAME_NOREPLACE));
        MUST(!close(open_unless_written(name)));
        write_file(logs, NAME("%s.log", index), O_APPEND, own, strlen(own));
        MUST(!renameat(outbox, NAME(".%s.tmp", index), outbox, own));
    }
    MUST(!fsync(outbox));
    for (int index = first; index < end; index++)
        MUST(!renameat2(inbox, NAME(".claimed-%s", index), archive, files[index]->d_name, RENAME_NOREPLACE));
}

static void *work(void *nothing) {
    for (int first; (first = __atomic_fetch_add(&next, GROUP, __ATOMIC_RELAXED)) < count;)
        answer_group(first, first + GROUP < count ? first + GROUP : count);
    return nothing;
}

static int is_visible(const struct dirent *entry) { return entry->d_name[0] != '.'; }

int main(void) {
    inbox = open("inbox", O_DIRECTORY), outbox = open("outbox", O_DIRECTORY);
    logs = open("logs", O_DIRECTORY), archive = open("archive", O_DIRECTORY);
    MUST(!mkdir("quarantine", 0777) && (quarantine = open("quarantine", O_DIRECTORY)) >= 0);
    MUST((count = scandir("inbox", &files, is_visible, 0)) >= 0);
    pthread_t other;
    MUST(!pthread_create(&other, 0, work, 0));
    work(0);
    MUST(!pthread_join(other, 0));
}
