// The same merging as in bincoin.cpp, on flat rows of 16-bit places that the compiler vectorises.
#include <algorithm>

#include "tuned.h"
using namespace std;

constexpr int MOST = 1000, RECORDS = 112;

// Once an employee is the root of a subtree, their row holds where that subtree starts.
alignas(32) static short place[MOST][RECORDS];
static int first[MOST], boss[MOST], sizes[MOST], roots[MOST];

int main() {
    readInput();
    int n = readNumber(), k = readNumber(), depth = 0;
    for (int i = 0; i < n; i++) place[first[i] = readNumber()][0] = i;
    for (int r = 1; r < k; r++)
        for (int i = 0; i < n; i++) place[readNumber()][r] = i;
    for (int i = 0; i < n; i += 2) {
        int b = first[i];
        for (sizes[b] = 1; depth > 0; depth--) {
            int a = roots[depth - 1], middle = first[place[b][0] - 1];
            short *at = place[middle], *left = place[a], *right = place[b];
            short leftSize = sizes[a], rightSize = sizes[b], touch = 1;
            for (int r = 0; r < k; r++) {
                short after = at[r] + 1;
                touch &= ((short(left[r] + leftSize) == at[r]) & (right[r] == after)) |
                         ((short(right[r] + rightSize) == at[r]) & (left[r] == after));
            }
            if (!touch) break;
            for (int r = 0; r < k; r++) at[r] = min(left[r], right[r]);
            boss[a] = boss[b] = middle;
            sizes[middle] = leftSize + 1 + rightSize;
            b = middle;
        }
        roots[depth++] = b;
    }
    for (int who = 1; who <= n; who++) {
        if (boss[who] == 0) *out++ = '-';
        writeNumber(max(boss[who], 1), who < n ? ' ' : '\n');
    }
    return writeOutput();
}
