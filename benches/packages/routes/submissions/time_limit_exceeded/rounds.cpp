// Bellman and Ford's algorithm, in O(n m).
#include <bits/stdc++.h>
using namespace std;

int main() {
    ios::sync_with_stdio(false);
    int n, m;
    cin >> n >> m;
    vector<vector<pair<int, int>>> roads(n);
    for (int a, b, length; cin >> a >> b >> length;) {
        roads[a].push_back({b, length});
        roads[b].push_back({a, length});
    }
    vector<long long> distance(n, 1e18);
    vector<int> from(n, -1);
    distance[0] = 0;
    for (int round = 1; round < n; round++)
        for (int at = 0; at < n; at++)
            for (auto [to, length] : roads[at])
                if (distance[at] + length < distance[to])
                    distance[to] = distance[at] + length, from[to] = at;
    for (int at = n - 1; at >= 0; at = from[at]) cout << at << '\n';
}
