// Fills the order from its end, each time with the largest club that no remaining club needs.
#include <cstdio>
#include <queue>
#include <vector>

int main() {
    int n;
    scanf("%d", &n);
    std::vector<std::vector<int>> needs(n + 1);
    std::vector<int> needed_by(n + 1), order(n);
    for (int club = 1, count; club <= n; club++) {
        scanf("%d", &count);
        needs[club].resize(count);
        for (int &need : needs[club]) scanf("%d", &need), needed_by[need]++;
    }
    std::priority_queue<int> free;
    for (int club = 1; club <= n; club++)
        if (!needed_by[club]) free.push(club);
    for (int place = n; place--;) {
        order[place] = free.top();
        free.pop();
        for (int need : needs[order[place]])
            if (!--needed_by[need]) free.push(need);
    }
    for (int place = 0; place < n; place++) printf("%d%c", order[place], place + 1 < n ? ' ' : '\n');
}
