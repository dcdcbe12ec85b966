// Towns and roads, and then the two ends and the length of each road.
#include <bits/stdc++.h>
using namespace std;

int main() {
    int n, m, a, b, length;
    if (!(cin >> n >> m) || n < 2) return 43;
    set<pair<int, int>> roads;
    while (m--) {
        if (!(cin >> a >> b >> length) || min({a, b, length}) < 0 || max(a, b) >= n) return 43;
        if (!roads.insert(minmax(a, b)).second) return 43;
    }
    string rest;
    return cin >> rest ? 43 : 42;
}
