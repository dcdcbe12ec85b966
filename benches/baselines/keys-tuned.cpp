// Shortest augmenting paths from column minima, with potentials that change once a path. Costs are
// integers from a table, and the inner loop has no branch, so that the compiler vectorises it.
#include <algorithm>
#include <cmath>
#include <cstdint>

#include "tuned.h"
using namespace std;

constexpr int MOST = 104;
// A distance keeps its key in its low bits, and above them whether that key is held.
constexpr int64_t KEY = 127, HELD = 128, FAR = INT64_MAX / 2;

static int64_t logarithm[100000];
alignas(64) static int64_t cost[MOST][MOST], price[MOST], dist[MOST], tag[MOST], from[MOST];
static int holder[MOST], keyOf[MOST];

static inline int readProbability() {
    const char *at = in + 2;
    int steps = 0, unit = 100000;
    if (at[0] >= '0' && at[1] >= '0' && at[2] >= '0' && at[3] >= '0' && at[4] >= '0') {
        in = at + 6;
        return at[0] * 10000 + at[1] * 1000 + at[2] * 100 + at[3] * 10 + at[4] - '0' * 11111;
    }
    while (*at >= '0') steps += (*at++ - '0') * (unit /= 10);
    in = at + 1;
    return steps;
}

static void augment(int n, int start) {
    int width = (n + 3) & ~3, settled[MOST], count = 0, key;
    for (int j = 0; j < width; j++)
        dist[j] = FAR, tag[j] = j >= n ? FAR : holder[j] < 0 ? j : j + HELD;
    int64_t offset = 0;
    for (int64_t row = start;;) {
        int64_t least = INT64_MAX;
        for (int j = 0; j < width; j++) {
            int64_t through = offset + cost[row][j] + price[j], old = dist[j];
            int64_t closer = -(int64_t)(through < old), now = old + ((through - old) & closer);
            from[j] += (row - from[j]) & closer;
            dist[j] = now;
            least = min(least, now + tag[j]);
        }
        key = least & KEY, row = holder[key];
        if (row < 0) break;
        settled[count++] = key, tag[key] = FAR;
        offset = dist[key] - cost[row][key] - price[key];
    }
    for (int i = 0; i < count; i++) price[settled[i]] += dist[key] - dist[settled[i]];
    while (key >= 0) holder[key] = from[key], swap(key, keyOf[from[key]]);
}

int main() {
    readInput();
    for (int p = 1; p < 100000; p++) logarithm[p] = int64_t(-log(1 - p * 1e-5) * 0x1p42) << 8;
    for (int n; (n = readNumber()) > 0;) {
        for (int j = 0; j < MOST; j++) price[j] = 0, holder[j] = keyOf[j] = -1;
        for (int i = 0; i < n; i++) {
            for (int j = 0; j < n; j++) cost[i][j] = logarithm[readProbability()];
            for (int j = 0; j < n; j++) price[j] = i ? max(price[j], -cost[i][j]) : -cost[i][j];
        }
        for (int i = 0; i < n; i++) augment(n, i);
        if (out != output) *out++ = '\n';
        for (int i = 0; i < n; i++) writeNumber(keyOf[i] + 1, '\n');
    }
    return writeOutput();
}
