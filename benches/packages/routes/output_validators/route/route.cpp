// Accepts a route that is as short as the jury's.
#include <algorithm>
#include <fstream>
#include <iostream>
#include <vector>
using namespace std;

vector<vector<pair<int, int>>> roads;

// It is -1 for what is no route from the last town to the first.
long long length_of(istream &route) {
    int at, next;
    if (!(route >> at) || at != int(roads.size()) - 1) return -1;
    long long length = 0;
    for (; route >> next; at = next) {
        auto leads_there = [&](pair<int, int> road) { return road.first == next; };
        auto road = find_if(roads[at].begin(), roads[at].end(), leads_there);
        if (road == roads[at].end()) return -1;
        length += road->second;
    }
    return at == 0 && route.eof() ? length : -1;
}

int main(int, char **argv) {
    ios::sync_with_stdio(false);
    ifstream input(argv[1]), answer(argv[2]);
    int n, m;
    input >> n >> m;
    roads.resize(n);
    for (int a, b, length; input >> a >> b >> length;) {
        roads[a].push_back({b, length});
        roads[b].push_back({a, length});
    }
    return length_of(cin) == length_of(answer) ? 42 : 43;
}
