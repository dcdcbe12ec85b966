// A topological sort from the end, with a heap, in O(n log n + sum of k).
#include <cstdio>
#include <queue>
#include <vector>
using namespace std;

int main() {
    int n;
    if (scanf("%d", &n) != 1) return 1;
    vector<vector<int>> needs(n + 1);
    vector<int> wanted(n + 1), order;
    for (int club = 1, k; club <= n; club++) {
        if (scanf("%d", &k) != 1) return 1;
        needs[club].resize(k);
        for (int &need : needs[club]) {
            if (scanf("%d", &need) != 1) return 1;
            wanted[need]++;
        }
    }
    priority_queue<int> unwanted;
    for (int club = 1; club <= n; club++)
        if (wanted[club] == 0) unwanted.push(club);
    while (!unwanted.empty()) {
        int club = unwanted.top();
        unwanted.pop();
        order.push_back(club);
        for (int need : needs[club])
            if (--wanted[need] == 0) unwanted.push(need);
    }
    for (int i = n - 1; i >= 0; i--) printf("%d%c", order[i], i ? ' ' : '\n');
}
