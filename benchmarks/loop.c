/* The least that comparing two programs can cost: start each, feed it, and compare stdout, stderr and exit status.
 *
 * Usage: loop INPUTS JOBS [files]
 * With `files`, the input is written to a file, and the output is read from one; both are then removed.
 * Each line of INPUTS is one case's stdin, with spaces for newlines. Each job prints how many of its cases agreed.
 */
#define _GNU_SOURCE
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* Inputs and outputs fit in a pipe's buffer, so the streams can be served one after the other. */
#define MOST 4096

struct output { char bytes[3][MOST]; size_t size[3]; int status; };

static char *ref[] = {"sort", "-n", NULL}, *port[] = {"busybox", "sort", "-n", NULL};
static char *ref_on_files[] = {"sort", "-n", "-o", "out", "in", NULL};
static char *port_on_files[] = {"busybox", "sort", "-n", "-o", "out", "in", NULL};
static char *env[] = {"LC_ALL=C.UTF-8", "TZ=UTC", NULL};

static void check(int ok, const char *what) {
    if (!ok) { perror(what); exit(2); }
}

static void run(char **argv, const char *input, struct output *output) {
    int pipes[3][2];
    pid_t pid;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int fd = 0; fd < 3; fd++) {
        check(pipe2(pipes[fd], O_CLOEXEC) == 0, "pipe");
        posix_spawn_file_actions_adddup2(&actions, pipes[fd][fd > 0], fd);
    }
    check(posix_spawnp(&pid, argv[0], &actions, NULL, argv, env) == 0, argv[0]);
    posix_spawn_file_actions_destroy(&actions);
    for (int fd = 0; fd < 3; fd++) close(pipes[fd][fd > 0]);
    check(write(pipes[0][1], input, strlen(input)) >= 0, "write");
    close(pipes[0][1]);
    for (int stream = 0; stream < 2; stream++) {
        size_t size = 0;
        ssize_t got;
        while ((got = read(pipes[stream + 1][0], output->bytes[stream] + size, MOST - size)) > 0) size += got;
        output->size[stream] = size;
        close(pipes[stream + 1][0]);
    }
    check(waitpid(pid, &output->status, 0) == pid, "waitpid");
}

static void run_on_files(char **argv, const char *input, struct output *output) {
    int file = open("in", O_WRONLY | O_CREAT | O_EXCL, 0644);
    check(file >= 0 && write(file, input, strlen(input)) >= 0 && close(file) == 0, "in");
    run(argv, "", output);
    check((file = open("out", O_RDONLY)) >= 0, "out");
    ssize_t got = read(file, output->bytes[2], MOST);
    check(got > 0 && close(file) == 0 && unlink("in") == 0 && unlink("out") == 0, "out");
    output->size[2] = got;
}

static int agree(const char *input, int on_files) {
    struct output a, b;
    if (on_files) {
        run_on_files(ref_on_files, input, &a);
        run_on_files(port_on_files, input, &b);
    } else {
        run(ref, input, &a);
        run(port, input, &b);
    }
    for (int stream = 0; stream < 2 + on_files; stream++)
        if (a.size[stream] != b.size[stream] || memcmp(a.bytes[stream], b.bytes[stream], a.size[stream])) return 0;
    return a.status == b.status;
}

int main(int argc, char **argv) {
    check(argc == 3 || argc == 4, "usage: loop INPUTS JOBS [files]");
    int jobs = atoi(argv[2]), status, failed = 0;
    for (int job = 0; job < jobs; job++) {
        if (fork() != 0) continue;
        FILE *inputs = fopen(argv[1], "re");
        check(inputs != NULL, argv[1]);
        char line[MOST], folder[] = "job-XXXXXX";
        check(mkdtemp(folder) && chdir(folder) == 0, "folder");
        int agreed = 0;
        for (int number = 0; fgets(line, MOST, inputs); number++) {
            if (number % jobs != job) continue;
            for (char *space = line; (space = strchr(space, ' '));) *space = '\n';
            agreed += agree(line, argc == 4);
        }
        printf("%d\n", agreed);
        return 0;
    }
    while (wait(&status) > 0) failed |= status;
    return failed != 0;
}
