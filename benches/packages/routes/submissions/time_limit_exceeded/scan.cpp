// Dijkstra's algorithm with no heap, in O(n^2).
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
    vector<bool> is_done(n);
    for (int round = 0; round < n; round++) {
        int at = -1;
        for (int town = 0; town < n; town++)
            if (!is_done[town] && (at < 0 || distance[town] < distance[at])) at = town;
        is_done[at] = true;
        for (auto [to, length] : roads[at])
            if (distance[at] + length < distance[to])
                distance[to] = distance[at] + length, from[to] = at;
    }
    for (int at = n - 1; at >= 0; at = from[at]) cout << at << '\n';
}
