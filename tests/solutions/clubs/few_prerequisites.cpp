// Has room for 100,000 prerequisites in all.
#include <cstdio>
#include <queue>
#include <vector>
using namespace std;

int main() {
    int n;
    scanf("%d", &n);
    vector<vector<int>> needs(n + 1);
    vector<int> wanted(n + 1), all(100000);
    for (int club = 1, k, used = 0; club <= n; club++) {
        scanf("%d", &k);
        for (; k--; used++) {
            scanf("%d", &all.at(used));
            needs[club].push_back(all[used]), wanted[all[used]]++;
        }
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
