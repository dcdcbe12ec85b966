// Guards against log(0) with a bound that legal inputs pass.
#include <cmath>
#include <cstdio>
#include <vector>
using namespace std;

int main() {
    for (int n; scanf("%d", &n) == 1 && n > 0;) {
        vector<vector<double>> cost(n + 1, vector<double>(n + 1));
        for (int i = 1; i <= n; i++)
            for (int j = 1; j <= n; j++) {
                double p;
                scanf("%lf", &p);
                cost[i][j] = -log(fmax(1 - p, 1e-4));
            }
        vector<double> u(n + 1), v(n + 1);
        vector<int> holder(n + 1), from(n + 1), answer(n + 1);
        for (int row = 1; row <= n; row++) {
            vector<double> slack(n + 1, 1e18);
            vector<char> seen(n + 1);
            int key = 0;
            for (holder[0] = row; holder[key];) {
                int i = holder[key], next = 0;
                seen[key] = true;
                for (int j = 1; j <= n; j++) {
                    if (seen[j]) continue;
                    double net = cost[i][j] - u[i] - v[j];
                    if (net < slack[j]) slack[j] = net, from[j] = key;
                    if (!next || slack[j] < slack[next]) next = j;
                }
                double step = slack[next];
                for (int j = 0; j <= n; j++)
                    if (seen[j]) u[holder[j]] += step, v[j] -= step;
                    else slack[j] -= step;
                key = next;
            }
            for (; key; key = from[key]) holder[key] = holder[from[key]];
        }
        for (int j = 1; j <= n; j++) answer[holder[j]] = j;
        for (int i = 1; i <= n; i++) printf("%d\n", answer[i]);
        puts("");
    }
}
