// A topological sort from the end, on flat arrays, with a tree of bitsets in the place of a heap.
#include <cstdint>

#include "tuned.h"

constexpr int MOST = 1 << 17;

static int start[MOST], needs[2 * MOST], wanted[MOST], order[MOST];
static uint64_t low[MOST >> 6], middle[MOST >> 12], top;

static inline void insert(int club) {
    low[club >> 6] |= 1ull << (club & 63);
    middle[club >> 12] |= 1ull << (club >> 6 & 63);
    top |= 1ull << (club >> 12);
}

static inline int takeLargest() {
    int a = 63 - __builtin_clzll(top);
    int b = a << 6 | (63 - __builtin_clzll(middle[a]));
    int club = b << 6 | (63 - __builtin_clzll(low[b]));
    if (!(low[b] ^= 1ull << (club & 63)) && !(middle[a] ^= 1ull << (b & 63))) top ^= 1ull << a;
    return club;
}

int main() {
    readInput();
    int n = readNumber(), total = 0;
    for (int club = 1; club <= n; club++) {
        for (int k = readNumber(); k > 0; k--) wanted[needs[total++] = readNumber()]++;
        start[club + 1] = total;
    }
    for (int club = 1; club <= n; club++)
        if (wanted[club] == 0) insert(club);
    for (int place = n - 1; place >= 0; place--) {
        int club = order[place] = takeLargest();
        for (int i = start[club]; i < start[club + 1]; i++)
            if (--wanted[needs[i]] == 0) insert(needs[i]);
    }
    for (int place = 0; place < n; place++) writeNumber(order[place], place + 1 < n ? ' ' : '\n');
    return writeOutput();
}
