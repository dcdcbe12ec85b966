// What the tuned peers share: the whole input by one read, and the whole output by one write.
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>

static const char *in;
static char output[1 << 24], *out = output;

static void readInput() {
    struct stat file;
    if (fstat(0, &file) != 0) exit(1);
    char *text = (char *)calloc(file.st_size + 8, 1);
    if (read(0, text, file.st_size) != file.st_size) exit(1);
    in = text;
}

// Takes a number and the one byte after it: a contestant may trust the statement's layout.
static inline int readNumber() {
    const char *at = in;
    int number = *at++ - '0';
    for (char digit; (digit = *at++) >= '0';) number = number * 10 + digit - '0';
    in = at;
    return number;
}

struct DigitPairs {
    char of[100][2] = {};
    constexpr DigitPairs() {
        for (int i = 0; i < 100; i++) of[i][0] = '0' + i / 10, of[i][1] = '0' + i % 10;
    }
};

static inline void writeNumber(unsigned number, char after) {
    static constexpr DigitPairs pairs;
    int length = 1 + (number > 9) + (number > 99) + (number > 999) + (number > 9999) +
                 (number > 99999) + (number > 999999);
    char *at = out + length;
    out = at + 1, *at = after;
    for (; number > 99; number /= 100) memcpy(at -= 2, pairs.of[number % 100], 2);
    if (number > 9) memcpy(at - 2, pairs.of[number], 2);
    else at[-1] = '0' + number;
}

static int writeOutput() { return write(1, output, out - output) != out - output; }
