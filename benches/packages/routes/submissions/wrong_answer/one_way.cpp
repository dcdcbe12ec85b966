// It takes the roads for one-way.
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
    using Reached = pair<long long, int>;
    priority_queue<Reached, vector<Reached>, greater<Reached>> heap;
    for (heap.push({0, 0}); !heap.empty();) {
        auto [so_far, at] = heap.top();
        heap.pop();
        if (so_far > distance[at]) continue;
        for (auto [to, length] : roads[at])
            if (to > at && so_far + length < distance[to]) {
                distance[to] = so_far + length, from[to] = at;
                heap.push({distance[to], to});
            }
    }
    for (int at = n - 1; at >= 0; at = from[at]) cout << at << '\n';
}
