// It finds the route with the fewest roads.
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
    deque<int> queue{0};
    for (; !queue.empty(); queue.pop_front()) {
        int at = queue.front();
        for (auto [to, length] : roads[at])
            if (distance[at] + 1 < distance[to]) {
                distance[to] = distance[at] + 1, from[to] = at;
                queue.push_back(to);
            }
    }
    for (int at = n - 1; at >= 0; at = from[at]) cout << at << '\n';
}
