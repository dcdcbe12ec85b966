// Dijkstra's algorithm with a set.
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
    for (set<pair<long long, int>> open{{0, 0}}; !open.empty();) {
        int at = open.extract(open.begin()).value().second;
        for (auto [to, length] : roads[at])
            if (distance[at] + length < distance[to]) {
                open.erase({distance[to], to});
                distance[to] = distance[at] + length, from[to] = at;
                open.insert({distance[to], to});
            }
    }
    for (int at = n - 1; at >= 0; at = from[at]) cout << at << '\n';
}
