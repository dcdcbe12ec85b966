// A Fenwick tree over the ranks, in O(n log n).
#include <bits/stdc++.h>
using namespace std;

int main() {
    ios::sync_with_stdio(false);
    int n;
    cin >> n;
    vector<int> a(n);
    for (int &x : a) cin >> x;
    vector<int> sorted = a, tree(n + 1);
    sort(sorted.begin(), sorted.end(), greater<int>());
    long long pairs = 0;
    for (int x : a) {
        int rank = lower_bound(sorted.begin(), sorted.end(), x, greater<int>()) - sorted.begin();
        for (int i = rank; i > 0; i -= i & -i) pairs += tree[i];
        for (int i = rank + 1; i <= n; i += i & -i) tree[i]++;
    }
    cout << pairs << '\n';
}
