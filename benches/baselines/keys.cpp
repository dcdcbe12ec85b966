// The Hungarian algorithm with potentials, in O(N^3).
#include <cmath>
#include <cstdio>
#include <vector>
using namespace std;

int main() {
    int n;
    for (bool first = true; scanf("%d", &n) == 1 && n > 0; first = false) {
        vector<vector<double>> cost(n + 1, vector<double>(n + 1));
        for (int i = 1; i <= n; i++)
            for (int j = 1; j <= n; j++) {
                double p;
                if (scanf("%lf", &p) != 1) return 1;
                cost[i][j] = -log(1 - p);
            }
        vector<double> rowPrice(n + 1), keyPrice(n + 1);
        vector<int> holder(n + 1), previous(n + 1);
        for (int row = 1; row <= n; row++) {
            vector<double> slack(n + 1, INFINITY);
            vector<char> seen(n + 1);
            int key = 0;
            holder[0] = row;
            while (holder[key] != 0) {
                seen[key] = true;
                int i = holder[key], next = 0;
                double step = INFINITY;
                for (int j = 1; j <= n; j++) {
                    if (seen[j]) continue;
                    double reduced = cost[i][j] - rowPrice[i] - keyPrice[j];
                    if (reduced < slack[j]) slack[j] = reduced, previous[j] = key;
                    if (slack[j] < step) step = slack[j], next = j;
                }
                for (int j = 0; j <= n; j++)
                    if (seen[j]) rowPrice[holder[j]] += step, keyPrice[j] -= step;
                    else slack[j] -= step;
                key = next;
            }
            for (; key != 0; key = previous[key]) holder[key] = holder[previous[key]];
        }
        vector<int> answer(n + 1);
        for (int j = 1; j <= n; j++) answer[holder[j]] = j;
        if (!first) puts("");
        for (int i = 1; i <= n; i++) printf("%d\n", answer[i]);
    }
}
