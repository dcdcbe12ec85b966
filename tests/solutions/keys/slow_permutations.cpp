// Tries all N! assignments.
#include <algorithm>
#include <cstdio>
#include <vector>
using namespace std;

int main() {
    static double p[100][100];
    for (int n; scanf("%d", &n) == 1 && n > 0;) {
        vector<int> keys, best;
        for (int i = 0; i < n; i++) {
            keys.push_back(i);
            for (int j = 0; j < n; j++) scanf("%lf", &p[i][j]);
        }
        double safest = -1;
        do {
            double safe = 1;
            for (int i = 0; i < n; i++) safe *= 1 - p[i][keys[i]];
            if (safe > safest) safest = safe, best = keys;
        } while (next_permutation(keys.begin(), keys.end()));
        for (int key : best) printf("%d\n", key + 1);
        puts("");
    }
}
