// Has room for 1,000 prerequisites of one club.
#include <algorithm>
#include <cstdio>
#include <queue>
#include <vector>
using namespace std;

int main() {
    int n;
    scanf("%d", &n);
    vector<vector<int>> needs(n + 1);
    vector<int> wanted(n + 1);
    for (int club = 1, k; club <= n; club++) {
        scanf("%d", &k);
        needs[club].resize(min(k, 1000));
        for (int &need : needs[club]) scanf("%d", &need), wanted[need]++;
    }
    priority_queue<int> ready;
    for (int club = 1; club <= n; club++)
        if (!wanted[club]) ready.push(club);
    vector<int> order;
    while (!ready.empty()) {
        int club = ready.top();
        ready.pop();
        order.push_back(club);
        for (int need : needs[club])
            if (!--wanted[need]) ready.push(need);
    }
    for (int i = order.size(); i--;) printf("%d%c", order[i], i ? ' ' : '\n');
}
