// Stops one record early.
#include <algorithm>
#include <cstdio>
#include <vector>
using namespace std;

struct Subtree {
    int root, size;
    vector<int> start;
};

int main() {
    int n, k;
    scanf("%d %d", &n, &k);
    vector<vector<int>> place(n + 1, vector<int>(k));
    vector<int> first(n), boss(n + 1, -1);
    for (int r = 0; r < k; r++)
        for (int i = 0, who; i < n; i++) {
            scanf("%d", &who);
            place[who][r] = i;
            if (r == 0) first[i] = who;
        }
    vector<Subtree> stack;
    for (int i = 0; i < n; i += 2) {
        stack.push_back({first[i], 1, place[first[i]]});
        while (stack.size() > 1) {
            Subtree &a = stack[stack.size() - 2], &b = stack.back();
            int middle = first[b.start[0] - 1];
            bool touch = true;
            for (int r = 0; r + 1 < k && touch; r++) {
                int at = place[middle][r];
                touch = (a.start[r] + a.size == at && b.start[r] == at + 1) ||
                        (b.start[r] + b.size == at && a.start[r] == at + 1);
            }
            if (!touch) break;
            for (int r = 0; r < k; r++) a.start[r] = min(a.start[r], b.start[r]);
            boss[a.root] = boss[b.root] = middle;
            a.root = middle, a.size += b.size + 1;
            stack.pop_back();
        }
    }
    for (int who = 1; who <= n; who++) printf("%d%c", boss[who], who < n ? ' ' : '\n');
}
